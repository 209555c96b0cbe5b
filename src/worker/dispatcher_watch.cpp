// The Dispatcher as the threads that renew the lease, keep time and shut down see it.
#include <algorithm>

#include "worker/dispatcher.hpp"

namespace weir::worker {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration unused_pool_life = 1min;

}  // namespace

Beat Dispatcher::next_beat() {
  const Lock lock(mutex_);
  const auto now = Clock::now();
  pools_.remove_if([&](const Pool& pool) {
    return kinds_ == nullptr && pool.waiting_threads == 0 && pool.is_unused() &&
           now - pool.last_used > unused_pool_life;
  });

  Beat beat = tenure_.next_beat();
  for (const auto& pool : pools_) {
    beat.named_queues.insert(beat.named_queues.end(), pool.queues.names.begin(),
                             pool.queues.names.end());
    beat.any_queue = beat.any_queue || pool.queues.is_all;
    beat.is_idle = beat.is_idle || pool.lookout.next_look() > now;
  }
  return beat;
}

bool Dispatcher::apply(const Beat& beat, const Echo& echo) {
  if (!echo.is_alive) {
    start_anew();
    return false;
  }
  const Lock lock(mutex_);
  const auto now = Clock::now();
  const bool was_lapsed = !tenure_.holds_lease();
  tenure_.renew(beat);
  is_cut_off_ = false;
  stop_rules_.cancelled = echo.cancelled;
  if (!echo.cancelled.empty()) set_timer(now);
  max_result_bytes_ = echo.max_result_bytes;
  for (auto& pool : pools_) {
    const auto is_known = [&](const auto& name) { return echo.hints.contains(name); };
    if (!pool.hints && std::ranges::all_of(pool.queues.names, is_known)) {
      pool.hints.emplace();
      for (const auto& name : pool.queues.names) pool.hints->insert(echo.hints.at(name));
      // A commit may have stayed silent behind a notification that came before it could be read.
      if (now - last_notification_ < 1s) pool.lookout.notice_activity();
    }
    const bool is_unsure = !beat.contact || !echo.trouble.empty() || (was_lapsed && !beat.is_new);
    if (is_unsure ||
        std::ranges::any_of(echo.ready_hints, [&](auto hint) { return pool.serves(hint); })) {
      pool.lookout.look_now();
    }
    if (echo.next_due) pool.lookout.expect_job_at(now + *echo.next_due);
  }
  wake_all();
  return true;
}

void Dispatcher::start_anew() {
  std::vector<AttemptPtr> lost;
  {
    const Lock lock(mutex_);
    tenure_ = {};
    outbox_.clear();
    for (auto& pool : pools_) {
      give_back(pool, never);
      lost.insert(lost.end(), pool.running().begin(), pool.running().end());
    }
    request_beat();
    wake_all();
  }
  for (const auto& attempt : lost) attempt->request_stop(StopReason::lease_lost);
}

void Dispatcher::notice(std::optional<std::int64_t> hint) {
  const Lock lock(mutex_);
  last_notification_ = Clock::now();
  for (auto& pool : pools_) {
    if (!hint || pool.serves(*hint)) pool.lookout.notice_activity();
  }
  exchange_wanted_.notify_one();
}

void Dispatcher::notice_outage() {
  const Lock lock(mutex_);
  is_cut_off_ = true;
  for (auto& pool : pools_) pool.lookout.notice_activity();
  wake_all();
}

void Dispatcher::keep_time() {
  Lock lock(mutex_);
  while (!is_closed_) {
    const auto now = Clock::now();
    std::vector<std::pair<AttemptPtr, StopReason>> overdue;
    timer_ = never;
    for (auto& pool : pools_) {
      // A job that must run alone waits for the others to end, as long as a thread waits for it.
      give_back(pool, now - max_wait_to_start,
                pool.waiting_threads > 0 ? quarantine_.loner() : nullptr);
      if (const Attempt* oldest = pool.next_fetched()) {
        timer_ = std::min(timer_, std::max(oldest->claimed_at + max_wait_to_start, now + 10ms));
      }
      for (const auto& attempt : pool.running()) {
        const auto stop = stop_rules_.next_stop(*attempt, tenure_);
        if (!stop) continue;
        if (stop->at <= now) overdue.emplace_back(attempt, stop->reason);
        timer_ = std::min(timer_, stop->at);
      }
    }
    if (overdue.empty()) wait_until(timer_changed_, lock, timer_);
    lock.unlock();
    for (const auto& [attempt, reason] : overdue) attempt->request_stop(reason);
    lock.lock();
  }
}

Health Dispatcher::health(Clock::duration patience) {
  const Lock lock(mutex_);
  const auto long_ago = Clock::now() - patience;
  if (timer_ < long_ago) return {.is_live = false, .problem = "the timer loop is stuck"};
  if (exchanges_ > 0 && last_exchange_ < long_ago) {
    return {.is_live = false, .problem = "the exchange loop is stuck"};
  }
  if (is_stopping_) return {.problem = "it is shutting down"};
  if (is_cut_off_ || !tenure_.holds_lease())
    return {.problem = "it has lost touch with the database"};
  return {.is_ready = true};
}

void Dispatcher::look_now() {
  const Lock lock(mutex_);
  for (auto& pool : pools_) pool.lookout.look_now();
  exchange_wanted_.notify_one();
}

bool Dispatcher::is_quiet() const {
  return exchanges_ == 0 && outbox_.empty() && std::ranges::all_of(pools_, &Pool::is_unused);
}

bool Dispatcher::await_quiet(const std::stop_token& stop) {
  Lock lock(mutex_);
  return progressed_.wait(lock, stop, [&] { return is_quiet(); }) && !stop.stop_requested();
}

void Dispatcher::begin_shutdown() {
  const Lock lock(mutex_);
  is_stopping_ = true;
  for (auto& pool : pools_) give_back(pool, never);
  wake_all();
}

bool Dispatcher::await_no_running(Clock::time_point deadline, const std::stop_token& stop) {
  Lock lock(mutex_);
  return progressed_.wait_until(lock, stop, deadline, [&] { return running_ == 0; });
}

void Dispatcher::stop_running(StopReason reason) {
  std::vector<AttemptPtr> running;
  {
    const Lock lock(mutex_);
    for (const auto& pool : pools_) {
      running.insert(running.end(), pool.running().begin(), pool.running().end());
    }
  }
  for (const auto& attempt : running) attempt->request_stop(reason);
}

bool Dispatcher::await_flushed(Clock::time_point deadline) {
  Lock lock(mutex_);
  return progressed_.wait_until(lock, deadline,
                                [&] { return exchanges_ == 0 && outbox_.is_flushed(); });
}

void Dispatcher::close() {
  const Lock lock(mutex_);
  is_closed_ = true;
  timer_changed_.notify_all();
  beat_wakeup_.signal();
  wake_all();
}

}  // namespace weir::worker
