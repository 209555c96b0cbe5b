#pragma once

#include <weir/worker.hpp>

#include <condition_variable>
#include <list>
#include <mutex>
#include <set>

#include "worker/outbox.hpp"
#include "worker/pool.hpp"
#include "worker/quarantine.hpp"
#include "worker/stop_rules.hpp"
#include "worker/tenure.hpp"

namespace weir::worker {

// All that a worker knows, and every decision it makes, behind one mutex. It does no I/O: threads
// that run jobs and threads that talk to the database each ask it what to do next.
class Dispatcher {
 public:
  // With no `kinds`, it takes any kind and never fetches ahead.
  explicit Dispatcher(Kinds* kinds) : kinds_(kinds) {}

  // For threads that run jobs.

  Pool& add_pool(QueueList queues);
  // Reports `done`, if there is one, and waits for the pool's next job. Null at shutdown.
  AttemptPtr next(Pool& pool, const Attempt* done, Report report);
  // Waits for a job of `queue` until `deadline`, and then for a look that is due or under way.
  AttemptPtr get(std::string_view queue, Clock::time_point deadline, bool must_look);
  // With no report, the attempt is already settled.
  void finish(const Attempt& attempt, std::optional<Report> report);
  // Returns once the job has a lease row of its own, or has been lost.
  void detach(Attempt& attempt);
  void report_progress(const Attempt& attempt, Json value);
  [[nodiscard]] std::size_t max_result_bytes() const { return max_result_bytes_; }

  // For threads that exchange with the database.

  // Waits until there is something to send. None once closed.
  std::optional<Request> next_request();
  // Returns the jobs whose outcome came too late to count.
  std::vector<JobId> apply(Request request, Reply reply);
  // If it `was_sent`, it may have committed.
  void abandon(Request request, bool was_sent);

  // For the thread that listens and renews.

  Beat next_beat();
  // Returns false if the worker had been taken for dead; it then goes on under a new id.
  bool apply(const Beat& beat, const Echo& echo);
  // There are new jobs in the queue that `hint` stands for, or with none, in any.
  void notice(std::optional<std::int64_t> hint);
  void notice_outage();
  // Holds back new exchanges until those under way have ended. None if that takes too long.
  std::optional<Roll> take_roll(Clock::time_point deadline);
  [[nodiscard]] Wakeup& beat_wakeup() { return beat_wakeup_; }
  bool take_beat_request() { return is_beat_wanted_.exchange(false); }

  // For the threads that watch over the others.

  // Until closed: stops jobs that are cancelled or overrun their timeout or their keys, and gives
  // back those that wait too long.
  void keep_time();
  // A loop that has had work to do for longer than `patience` is stuck.
  Health health(Clock::duration patience);
  void look_now();
  // Waits until it holds no job and has nothing to report. Returns false if stopped first.
  bool await_quiet(const std::stop_token& stop);
  // Claims nothing more, and gives back what has not started.
  void begin_shutdown();
  bool await_no_running(Clock::time_point deadline, const std::stop_token& stop);
  void stop_running(StopReason reason);
  bool await_flushed(Clock::time_point deadline);
  void close();

 private:
  friend class Series;
  using Lock = std::unique_lock<std::mutex>;

  // A fetched job that has not started by then is better off with another worker.
  static constexpr Clock::duration max_wait_to_start = std::chrono::milliseconds(100);
  // Past this, the next exchange goes out on the other connection in any case.
  static constexpr Clock::duration longest_lone_exchange = std::chrono::seconds(1);

  static void wait_until(std::condition_variable& signal, Lock& lock, Clock::time_point time);
  [[nodiscard]] bool may_claim() const;
  [[nodiscard]] bool gains_from_overlap() const;
  [[nodiscard]] bool is_quiet() const;
  AttemptPtr try_start(Pool& pool, Clock::time_point now);
  void finish(const Attempt& attempt, std::optional<Report> report, Clock::time_point now);
  void post(const Attempt& attempt, Report report, Clock::time_point now);
  void forget(const Attempt& attempt);
  void give_back(Pool& pool, Clock::time_point claimed_before, const Attempt* except = nullptr);
  void receive(const Claim& claim, Reply& reply, Clock::time_point now);
  Claim begin_claim(Pool& pool, Clock::time_point now);
  void start_anew();
  void request_beat();
  void set_timer(Clock::time_point time);
  void wake_all();

  std::mutex mutex_;
  std::condition_variable exchange_wanted_;
  std::condition_variable timer_changed_;
  std::condition_variable_any progressed_;
  Wakeup beat_wakeup_;
  std::atomic<bool> is_beat_wanted_ = false;
  std::atomic<std::size_t> max_result_bytes_ = 0;

  Kinds* kinds_;
  std::list<Pool> pools_;  // The one that claimed last goes to the back.
  Outbox outbox_;
  std::set<JobId> detaching_;
  int running_ = 0;
  int exchanges_ = 0;
  bool is_taking_roll_ = false;

  Clock::time_point last_exchange_;
  ClaimNumber last_claim_ = 0;

  Tenure tenure_;
  Quarantine quarantine_;
  StopRules stop_rules_;
  Clock::time_point last_notification_;
  bool is_cut_off_ = false;

  Clock::time_point timer_ = never;
  bool is_stopping_ = false;
  bool is_closed_ = false;
};

}  // namespace weir::worker
