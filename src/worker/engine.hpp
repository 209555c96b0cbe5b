#pragma once

#include <thread>

#include "client/session_pool.hpp"
#include "worker/dispatcher.hpp"
#include "worker/reporter.hpp"

namespace weir::worker {

// The threads that connect a Dispatcher to the database: one listens, renews and fires schedules,
// two exchange, so that the server can record one batch while it claims the next, and one keeps
// time.
class Engine {
 public:
  // Registers the worker, or throws. `kinds` is a JSON array of names, or null.
  Engine(Dispatcher& dispatcher, const Database& database, const WorkerOptions& options,
         std::string_view kinds);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  // Saves the outcomes that are left, for up to a lease, then retires the worker.
  ~Engine();

  [[nodiscard]] const Reporter& reporter() const { return reporter_; }
  [[nodiscard]] client::SessionPool& sessions() { return sessions_; }
  [[nodiscard]] Health health() const;
  // Requested if the schema stops matching, which no retry can mend.
  [[nodiscard]] std::stop_token failure() const { return failed_.get_token(); }
  void rethrow_failure() const;

 private:
  void run_exchanges();
  void run_listener();
  void listen();
  void check_listen_url();
  void notice(std::string_view notification);
  Clock::time_point beat(bool with_upkeep);
  void follow_server(std::int64_t server_start);
  Clock::time_point tick();
  void retire();
  // Reports the error that is being handled, then waits, for longer after more `failures`.
  void recover(std::string_view what, int failures);

  Dispatcher& dispatcher_;
  const Database database_;
  const Duration lease_;
  const Reporter reporter_;
  const std::string about_;
  std::stop_source closing_;
  std::stop_source failed_;
  std::once_flag failure_once_;
  std::exception_ptr failure_;

  std::atomic<Clock::time_point> listener_turn_ = Clock::now();
  client::SessionPool sessions_;
  std::unique_ptr<client::Session> listener_;
  WorkerId worker_ = 0;  // As of the last heartbeat.
  std::optional<std::int64_t> server_start_;
  bool owes_roll_call_ = false;
  std::chrono::nanoseconds contact_since_{};
  std::chrono::nanoseconds last_beat_{};
  Clock::time_point next_beat_;
  Clock::time_point next_tick_ = never;
  std::vector<std::jthread> threads_;
};

}  // namespace weir::worker
