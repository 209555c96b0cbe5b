#include "worker/engine.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <weir/error.hpp>

#include <array>
#include <bit>
#include <charconv>
#include <random>
#include <utility>

#include "client/json_text.hpp"
#include "pg/array.hpp"
#include "worker/schedules.hpp"

namespace weir::worker {
namespace {

using namespace std::chrono_literals;

constexpr int exchange_connections = 2;

// Ownership ends a little before the lease does, which leaves time for the rescue.
Duration term_of(Duration lease) { return lease - lease / 30; }
Duration beat_interval(Duration lease) { return lease / 3; }
// Short enough to reconnect and renew in time after a connection has gone silent.
Duration beat_timeout(Duration lease) { return std::max<Duration>(lease / 3, 1s); }
Duration exchange_timeout(Duration lease) { return std::max<Duration>(lease, 5s); }

std::string describe(const WorkerOptions& options, std::string_view kinds) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format(R"({{"host":{},"pid":{},"queues":{},"kinds":{},"concurrency":{}}})",
                     client::quote_json_leniently(host.data()), getpid(),
                     client::quote_json_leniently(options.queues), kinds, options.concurrency);
}

}  // namespace

Engine::Engine(Dispatcher& dispatcher, const Database& database, const WorkerOptions& options,
               std::string_view kinds)
    : dispatcher_(dispatcher),
      database_(database),
      lease_(options.lease),
      reporter_(options),
      about_(describe(options, kinds)),
      sessions_(database, exchange_connections, closing_.get_token()) {
  listen();
  if (!database_.listen_url.empty()) check_listen_url();
  next_beat_ = beat(true);
  // Before any thread starts, so that a worker which runs until empty sees the ticks it missed.
  while (Clock::now() >= next_tick_ && Clock::now() < next_beat_) next_tick_ = tick();
  threads_.emplace_back([this] { run_listener(); });
  threads_.emplace_back([this] { dispatcher_.keep_time(); });
  for (int i = 0; i < exchange_connections; ++i) threads_.emplace_back([this] { run_exchanges(); });
}

Engine::~Engine() {
  dispatcher_.begin_shutdown();
  const bool is_flushed =
      dispatcher_.await_flushed(Clock::now() + (failed_.stop_requested() ? 1s : lease_));
  if (!is_flushed) reporter_.log(LogLevel::error, "outcomes not saved; their jobs will run again");
  closing_.request_stop();
  dispatcher_.close();
  threads_.clear();
  if (is_flushed) retire();
}

void Engine::rethrow_failure() const {
  if (failed_.stop_requested()) std::rethrow_exception(failure_);
}

void Engine::run_exchanges() {
  int failures = 0;
  while (auto request = dispatcher_.next_request()) {
    Reply reply;
    bool was_sent = false;
    try {
      sessions_.borrow([&](client::Session& session) {
        was_sent = true;
        reply = exchange(session, *request, exchange_timeout(lease_));
      });
    } catch (const Error&) {
      dispatcher_.abandon(std::move(*request), was_sent);
      recover("exchange with the database failed", ++failures);
      continue;
    }
    failures = 0;
    for (const JobId id : dispatcher_.apply(std::move(*request), std::move(reply))) {
      reporter_.log(LogLevel::warning, "outcome ignored: the attempt had already ended",
                    {{"job", id}});
    }
  }
}

void Engine::run_listener() {
  int failures = 0;
  while (!closing_.stop_requested()) {
    listener_turn_ = Clock::now();
    try {
      if (!listener_) {
        listen();
        // The renewal goes alone first, in case it was the upkeep that took too long.
        beat(false);
        next_beat_ = {};
        reporter_.log(LogLevel::info, "reconnected");
      }
      if (dispatcher_.take_beat_request() || Clock::now() >= next_beat_) {
        next_beat_ = beat(true);
        failures = 0;
      }
      if (Clock::now() >= next_tick_) next_tick_ = tick();
      for (const auto& notification : listener_->connection().await_notifications(
               std::min(next_beat_, next_tick_), dispatcher_.beat_wakeup())) {
        notice(notification);
      }
    } catch (const Error&) {
      listener_.reset();
      // Whatever broke this connection may have left the others silent, or on an old primary.
      sessions_.drop_idle();
      dispatcher_.notice_outage();
      recover("heartbeat failed", ++failures);
    }
  }
}

void Engine::notice(std::string_view notification) {
  const auto number = [](std::string_view digits) {
    std::int64_t value = 0;
    const bool is_number = std::from_chars(digits.begin(), digits.end(), value).ec == std::errc{};
    return is_number ? std::optional(value) : std::nullopt;
  };
  if (notification == "cancel") {
    // The heartbeat tells which. A burst of cancellations shares one.
    next_beat_ = std::min(next_beat_, Clock::now() + 20ms);
  } else if (notification == "cron") {
    next_tick_ = std::min(next_tick_, Clock::now());
  } else if (!notification.starts_with("ended ")) {
    dispatcher_.notice(number(notification));
  }
}

Health Engine::health() const {
  // Every wait in a loop has a deadline well within this.
  const auto patience = 3 * exchange_timeout(lease_) + 30s;
  if (Clock::now() - listener_turn_.load() > patience)
    return {.is_live = false, .problem = "the heartbeat loop is stuck"};
  return dispatcher_.health(patience);
}

void Engine::listen() {
  listener_ = client::open_listener(database_, std::max<Duration>(beat_timeout(lease_), 5s),
                                    closing_.get_token());
  contact_since_ = last_beat_ = time_since_boot();
}

// A worker that renewed its lease in one database and claimed in another would silently take
// nothing.
void Engine::check_listen_url() {
  constexpr std::string_view where =
      "select current_database() || extract(epoch from pg_postmaster_start_time())";
  if (listener_->call(where).text() != sessions_.call(where).text()) {
    throw InvalidInput("the URL for notifications leads to another database than the main URL");
  }
}

// Returns when the next one is due.
Clock::time_point Engine::beat(bool with_upkeep) {
  dispatcher_.take_beat_request();
  Beat beat = dispatcher_.next_beat();
  worker_ = beat.worker;
  beat.term = term_of(lease_);
  beat.about = about_;
  beat.sent_at = time_since_boot();
  // A process that was frozen knows no more about the others than one that was cut off.
  if (beat.sent_at - std::exchange(last_beat_, beat.sent_at) > beat.term) {
    contact_since_ = beat.sent_at;
  }
  const auto contact = std::chrono::duration_cast<Duration>(beat.sent_at - contact_since_);
  if (with_upkeep) beat.contact = contact;

  const auto started = Clock::now();
  const Echo echo = heartbeat(*listener_, beat, beat_timeout(lease_));
  if (!dispatcher_.apply(beat, echo)) {
    reporter_.trouble("lease lost",
                      "this worker was taken for dead, and gives up its running jobs");
  }
  follow_server(echo.server_start);
  if (!echo.trouble.empty()) reporter_.trouble("upkeep failed", echo.trouble);
  if (echo.rescued > 0) reporter_.log(LogLevel::warning, "rescued jobs", {{"count", echo.rescued}});

  const auto now = Clock::now();
  if (with_upkeep) next_tick_ = echo.next_tick ? now + *echo.next_tick : never;
  auto next = started + beat_interval(lease_);
  if (owes_roll_call_) next = std::min(next, now + 200ms);
  if (echo.has_more_upkeep) next = std::min(next, now + 1ms);
  if (echo.next_expiry) next = std::min(next, now + std::max<Duration>(*echo.next_expiry, 20ms));
  // From then on it may rescue.
  if (contact < beat.term) next = std::min(next, started + (beat.term - contact) + 1ms);
  return next;
}

void Engine::follow_server(std::int64_t server_start) {
  if (std::exchange(server_start_, server_start).value_or(server_start) != server_start) {
    // Calls that still wait for the server before this one will never be answered.
    sessions_.drop_all();
    owes_roll_call_ = true;
  }
  if (!owes_roll_call_) return;
  const auto roll =
      dispatcher_.take_roll(Clock::now() + std::min<Duration>(beat_interval(lease_) / 4, 1s));
  if (!roll) return;
  if (const auto count = call_roll(*listener_, *roll, beat_timeout(lease_))) {
    reporter_.log(LogLevel::warning, "the database has lost outcomes; their jobs will run again",
                  {{"count", count}});
  }
  owes_roll_call_ = false;
}

// Returns when the next one is due.
Clock::time_point Engine::tick() {
  const auto contact = std::chrono::duration_cast<Duration>(time_since_boot() - contact_since_);
  try {
    const auto wait = fire_schedules(*listener_, worker_, contact, beat_timeout(lease_));
    return wait ? Clock::now() + *wait : never;
  } catch (const ConnectionError&) {
    throw;
  } catch (const Error& error) {
    reporter_.trouble("schedules not fired", error.what());
    return never;  // Until the next heartbeat finds them due.
  }
}

void Engine::retire() {
  try {
    const Beat last = dispatcher_.next_beat();
    const Duration timeout = beat_timeout(lease_);
    client::Session(database_, timeout)
        .call("select weir.retire_worker($1, $2)", {last.worker, pg::array_of(last.lost_claims)},
              {.timeout = timeout});
  } catch (const Error& error) {
    reporter_.log(LogLevel::warning, "could not retire; the lease will run out instead",
                  {{"error", error.what()}});
  }
}

void Engine::recover(std::string_view what, int failures) {
  if (closing_.stop_requested()) return;
  try {
    throw;
  } catch (const SchemaMismatch&) {
    std::call_once(failure_once_, [&] { failure_ = std::current_exception(); });
    failed_.request_stop();
  } catch (const Error& error) {
    // An outage gets a line at once, and then fewer and fewer.
    if (std::has_single_bit(static_cast<unsigned>(failures))) reporter_.trouble(what, error.what());
  }
  const Duration longest =
      std::min<Duration>({10ms * (1 << std::min(failures - 1, 7)), 1s, beat_interval(lease_) / 2});
  std::random_device source;
  const Duration wait(std::uniform_int_distribution(longest.count() / 2, longest.count())(source));
  sleep_until(Clock::now() + wait, closing_.get_token());
}

}  // namespace weir::worker
