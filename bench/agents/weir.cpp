// Weir's side of the benchmark, on the public interface and the default options.
// bench/driver/agent.py describes the protocol.

#include <weir/weir.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "weir_calls.hpp"

namespace {

using nlohmann::json;
using Clock = std::chrono::steady_clock;

struct Noop {
  static constexpr auto kind = "noop";
  std::int64_t id = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Noop, id)

// What a handler reads: a Noop, or a job that a row has made larger or longer.
struct Task {
  static constexpr auto kind = Noop::kind;
  std::int64_t id = 0;
  int sleep_ms = 0;
  std::string padding;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Task, id, sleep_ms, padding)

// The monotonic clock is the same in every process of one machine.
double seconds_now() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

void say(const json& message) { std::cout << message.dump() << '\n' << std::flush; }

std::optional<std::string> await_line() {
  std::string line;
  if (std::getline(std::cin, line)) return line;
  return std::nullopt;
}

// What the handlers have seen, for the driver to compare with what it enqueued.
class Tally {
 public:
  explicit Tally(const json& settings) : keeps_times_(settings.value("keep_times", false)) {}

  void run(const Task& job) {
    const double start = keeps_times_ ? seconds_now() : 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(job.sleep_ms));
    if (keeps_times_) {
      const double end = seconds_now();
      const std::scoped_lock lock(mutex_);
      times_.emplace_back(job.id, start);
      ends_.push_back(end);
    }
    if (!job.padding.empty()) padding_ += job.padding.size();
    id_sum_ += job.id;
    ++count_;
  }

  void add_failure() { ++failures_; }

  void report_until_input_ends() const {
    while (await_line()) say({{"count", count_.load()}});
  }

  // Call once the threads that run jobs have ended.
  [[nodiscard]] json summary() const {
    return {
        {"count", count_.load()},       {"id_sum", id_sum_.load()}, {"padding", padding_.load()},
        {"failures", failures_.load()}, {"times", times_},          {"ends", ends_}};
  }

 private:
  const bool keeps_times_;
  std::atomic<std::int64_t> count_ = 0;
  std::atomic<std::int64_t> id_sum_ = 0;
  std::atomic<std::size_t> padding_ = 0;
  std::atomic<std::int64_t> failures_ = 0;
  std::mutex mutex_;
  std::vector<std::pair<std::int64_t, double>> times_;
  std::vector<double> ends_;  // In the order of times_.
};

void sleep_until_stopped(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

json migrate(const weir::Database& database, const json& /*settings*/) {
  weir::migrate(database);
  return json::object();
}

void enqueue_range(weir::Client& client, std::int64_t first, std::int64_t end) {
  std::vector<weir::NewJob> batch;
  batch.reserve(static_cast<std::size_t>(end - first));
  for (std::int64_t id = first; id < end; ++id) batch.emplace_back(Noop{id});
  client.enqueue_many(batch);
}

json enqueue_in_bulk(const weir::Database& database, const json& settings) {
  const std::int64_t jobs = settings.at("jobs");
  const std::int64_t batch_size = settings.at("batch");
  const double start = seconds_now();
  weir::Client client{database};
  for (std::int64_t first = 0; first < jobs; first += batch_size) {
    enqueue_range(client, first, std::min(first + batch_size, jobs));
  }
  return {{"seconds", seconds_now() - start}};
}

json enqueue_singly(const weir::Database& database, const json& settings) {
  const std::int64_t jobs = settings.at("jobs");
  const std::chrono::milliseconds gap{settings.at("gap_ms").get<int>()};
  weir::Client client{database};
  std::vector<double> times;
  for (std::int64_t id = 0; id < jobs; ++id) {
    std::this_thread::sleep_for(gap);
    times.push_back(seconds_now());
    client.enqueue(Noop{id});
  }
  return {{"times", times}};
}

json produce(const weir::Database& database, const json& settings) {
  const int connections = settings.at("connections");
  const std::int64_t batch = settings.at("batch");
  std::atomic next = settings.at("first_id").get<std::int64_t>();
  std::atomic<std::int64_t> limit = 0;
  std::atomic<std::int64_t> count = 0;
  const auto loop = [&](const std::stop_token& stop) {
    weir::Client client{database};
    while (!stop.stop_requested()) {
      if (next >= limit) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        continue;
      }
      const std::int64_t first = next.fetch_add(batch);
      if (batch == 1) {
        client.enqueue(Noop{first});
      } else {
        enqueue_range(client, first, first + batch);
      }
      count += batch;
    }
  };
  {
    std::vector<std::jthread> loops(static_cast<std::size_t>(connections));
    for (auto& thread : loops) thread = std::jthread(loop);
    while (const auto line = await_line()) {
      limit = std::stoll(*line);
      say({{"count", count.load()}});
    }
  }
  return {{"count", count.load()}};
}

json work(const weir::Database& database, const json& settings) {
  Tally tally{settings};
  const bool hangs = settings.value("hang", false);
  const bool fails_odd_once = settings.value("fail_odd_once", false);
  const bool fails_for_good = settings.value("fail_for_good", false);
  const auto handler = weir::typed_handler<Task>([&](const Task& job, weir::Context& context) {
    if (fails_odd_once && job.id % 2 == 1 && context.job().attempt == 1) {
      tally.add_failure();
      return weir::Outcome::failure("planned failure", weir::Duration::zero());
    }
    tally.run(job);
    if (hangs) sleep_until_stopped(context.stop_token());
    return fails_for_good ? weir::Outcome::permanent_failure("planned failure")
                          : weir::Outcome::success();
  });

  weir::WorkerOptions options;
  options.concurrency = settings.value("threads", options.concurrency);
  if (fails_odd_once || fails_for_good || hangs) options.log_level = weir::LogLevel::error;
  weir::Worker worker{database, options};
  for (const auto& kind : settings.value("kinds", std::vector<std::string>{Noop::kind})) {
    worker.handle(kind, handler);
  }
  {
    const std::jthread thread([&](const std::stop_token& stop) { worker.run(stop); });
    tally.report_until_input_ends();
  }
  return tally.summary();
}

// Each thread waits for one job, on the queue named by its number.
json get(const weir::Database& database, const json& settings) {
  const int threads = settings.at("threads");
  const int queues = settings.at("queues");
  Tally tally{settings};
  weir::Client client{database};
  {
    std::vector<std::jthread> waiters;
    for (int number = 0; number < threads; ++number) {
      waiters.emplace_back([&, queue = std::to_string(number % queues)] {
        if (auto job = client.get(queue, std::chrono::hours(1))) {
          tally.run(job->as<Task>());
          job->complete();
        }
      });
    }
    tally.report_until_input_ends();
  }
  return tally.summary();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, json (*)(const weir::Database&, const json&)> commands{
      {"migrate", migrate},
      {"enqueue_in_bulk", enqueue_in_bulk},
      {"enqueue_singly", enqueue_singly},
      {"produce", produce},
      {"time_calls", time_calls},
      {"work", work},
      {"get", get}};
  const char* url = std::getenv("BENCH_DATABASE");
  if (argc != 3 || !commands.contains(argv[1]) || url == nullptr) {
    std::cerr << "This program is started by bench/run.\n";
    return 2;
  }
  try {
    const json settings = json::parse(argv[2]);
    say(json::object());
    if (await_line()) say(commands.at(argv[1])({url, settings.at("schema")}, settings));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
