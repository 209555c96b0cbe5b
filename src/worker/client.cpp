// The Client is here, above the worker, because get() is built on one.
#include <weir/client.hpp>
#include <weir/error.hpp>

#include <algorithm>
#include <array>

#include "client/end_listener.hpp"
#include "client/options.hpp"
#include "worker/getter.hpp"
#include "worker/schedules.hpp"

namespace weir {

class Client::Impl {
 public:
  explicit Impl(Database database) : sessions(std::move(database), max_connections) {}

  std::shared_ptr<worker::Getter> getter() {
    const std::scoped_lock lock(mutex_);
    if (!getter_) getter_ = worker::Getter::of(sessions.database());
    return getter_;
  }

  client::EndListener& end_listener() {
    const std::scoped_lock lock(mutex_);
    if (!end_listener_) end_listener_ = std::make_unique<client::EndListener>(sessions.database());
    return *end_listener_;
  }

  // So that weir.schedules shows the next tick though no worker runs.
  pg::Result change_schedule(std::string_view sql, const pg::Params& params) {
    auto result = sessions.call(sql, params);
    sessions.borrow(worker::foresee_schedules);
    return result;
  }

  client::SessionPool sessions;

 private:
  static constexpr int max_connections = 16;

  std::mutex mutex_;
  std::shared_ptr<worker::Getter> getter_;
  std::unique_ptr<client::EndListener> end_listener_;
};

Client::Client(Database database) : impl_(std::make_shared<Impl>(std::move(database))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Enqueued Client::enqueue(const NewJob& job) {
  return client::enqueue(impl_->sessions.executor(), job);
}

std::vector<Enqueued> Client::enqueue_many(std::span<const NewJob> jobs) {
  std::vector<Enqueued> answers;
  impl_->sessions.borrow([&](client::Session& session) {
    answers = client::enqueue_many(
        [&](std::string_view sql, const pg::Params& params) {
          return session.call(sql, params, {.is_frequent = true});
        },
        [&](const std::function<void()>& body) { session.transaction(body); }, jobs);
  });
  return answers;
}

void Client::define(std::string_view kind, const Options& options) {
  impl_->sessions.call("select weir.define($1, $2)", {kind, client::options_json(options)});
}

CancelOutcome Client::cancel(JobId id) {
  const auto result = impl_->sessions.call("select weir.cancel($1)", {id});
  if (result.text() == "cancelled") return CancelOutcome::cancelled;
  return result.text() == "stopping" ? CancelOutcome::stopping : CancelOutcome::finished;
}

RetryOutcome Client::retry(JobId id) {
  const auto result = impl_->sessions.call("select outcome from weir.retry($1)", {id});
  if (result.text() == "retried") return RetryOutcome::retried;
  if (result.text() == "parent_failed") return RetryOutcome::parent_failed;
  if (result.text() == "running") return RetryOutcome::running;
  if (result.text() == "duplicate") return RetryOutcome::duplicate;
  return result.text() == "completed" ? RetryOutcome::completed : RetryOutcome::already_waiting;
}

JobStatus Client::status(JobId id) {
  auto found = client::read_statuses(impl_->sessions.call(
      "select id, kind, state, result, error from weir.jobs where id = $1", {id}));
  if (found.empty()) throw InvalidInput("there is no job " + std::to_string(id), "P0002");
  return std::move(found.front());
}

std::optional<JobStatus> Client::wait(JobId id, Duration timeout) {
  // For a notification that a pooler or a broken connection swallowed.
  constexpr std::chrono::seconds fallback{5};
  const auto deadline = worker::deadline_after(timeout);
  client::EndListener::Watch watch(impl_->end_listener(), id);
  impl_->sessions.call("select weir.watch($1)", {id});
  for (bool has_heard = false;;) {
    try {
      // Word is sent once, and the job may have been retried since.
      if (has_heard) impl_->sessions.call("select weir.watch($1)", {id});
      if (auto now = status(id); now.state >= State::completed) return now;
    } catch (const ConnectionError&) {
      if (Clock::now() >= deadline) throw;
    }
    if (Clock::now() >= deadline) return std::nullopt;
    has_heard = watch.await(std::min(deadline, Clock::now() + fallback));
  }
}

BatchId Client::open_batch(const BatchOptions& options) {
  return client::open_batch(impl_->sessions.executor(), options);
}

void Client::seal_batch(BatchId id) { client::seal_batch(impl_->sessions.executor(), id); }

void Client::reopen_batch(BatchId id, const BatchOptions& options) {
  client::reopen_batch(impl_->sessions.executor(), id, options);
}

void Client::update_batch(BatchId id, const Json& properties) {
  impl_->sessions.call("select weir.batch_update($1, $2)", {id, properties});
}

BatchStatus Client::batch(BatchId id) {
  // In the order of BatchStatus::State.
  constexpr std::array<std::string_view, 4> states{"open", "running", "completed", "failed"};
  const auto row = impl_->sessions.call(
      "select state, stage, total, completed, failed, cancelled, description, properties from "
      "weir.batches where id = $1",
      {id});
  if (row.rows() == 0) throw InvalidInput("there is no batch " + std::to_string(id), "P0002");
  return {.state = static_cast<BatchStatus::State>(std::ranges::find(states, row.text()) -
                                                   states.begin()),
          .stage = static_cast<int>(row.integer(0, 1)),
          .total = row.integer(0, 2),
          .completed = row.integer(0, 3),
          .failed = row.integer(0, 4),
          .cancelled = row.integer(0, 5),
          .description = std::string(row.text(0, 6)),
          .properties = {std::string(row.text(0, 7))}};
}

std::int64_t Client::cancel_batch(BatchId id) {
  return impl_->sessions.call("select weir.batch_cancel($1)", {id}, {.timeout = std::nullopt})
      .integer();
}

std::int64_t Client::retry_batch(BatchId id) {
  return impl_->sessions.call("select weir.batch_retry($1)", {id}, {.timeout = std::nullopt})
      .integer();
}

void Client::schedule(std::string_view name, const Schedule& schedule, const NewJob& job) {
  impl_->change_schedule("select weir.cron_define($1, $2)",
                         {name, client::schedule_json(schedule, job)});
}

bool Client::unschedule(std::string_view name) {
  return impl_->sessions.call("select weir.cron_remove($1)", {name}).boolean();
}

bool Client::enable_schedule(std::string_view name) {
  return impl_->change_schedule("select weir.cron_enable($1)", {name}).boolean();
}

bool Client::disable_schedule(std::string_view name) {
  return impl_->sessions.call("select weir.cron_disable($1)", {name}).boolean();
}

Enqueued Client::run_schedule(std::string_view name) {
  return client::run_schedule(impl_->sessions.executor(), name);
}

std::string Client::why(JobId id) {
  return std::string(impl_->sessions.call("select weir.why($1)", {id}).text());
}

void Client::set_limit(LimitType type, std::string_view key, std::optional<int> capacity,
                       std::optional<Duration> per) {
  impl_->sessions.call("select weir.set_limit($1, $2, $3, $4)",
                       {client::name_of(type), key, capacity, per});
}

std::int64_t Client::unlock(LimitType type, std::string_view key) {
  return impl_->sessions.call("select weir.unlock($1, $2)", {client::name_of(type), key}).integer();
}

void Client::pause(const PauseTarget& target, std::optional<Duration> duration) {
  client::pause(impl_->sessions.executor(), target, duration);
}

bool Client::resume(const PauseTarget& target) {
  return impl_->sessions.call("select weir.resume($1)", {client::pause_json(target)}).boolean();
}

std::optional<ClaimedJob> Client::get(std::string_view queue, Duration timeout) {
  return impl_->getter()->get(queue, timeout, {impl_, &impl_->sessions});
}

}  // namespace weir
