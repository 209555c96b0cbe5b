#include "weir_calls.hpp"

#include <unistd.h>

#include <functional>
#include <vector>

namespace {

using namespace std::chrono_literals;
using Timed = std::function<void(const char* name, const std::function<void()>& call)>;

void follow_a_job(weir::Client& client, const std::string& queue, const Timed& timed) {
  const weir::Options options{.queue = queue, .unique = {{}}, .concurrency = {{.limit = 3}}};
  weir::JobId id = 0;
  std::optional<weir::ClaimedJob> job;
  timed("enqueue", [&] { id = client.enqueue({"invoice", {R"({"to":"zoë"})"}, options}).id; });
  timed("why", [&] { client.why(id); });
  timed("get", [&] { job = client.get(queue, 10s); });
  timed("release", [&] { job.value().release(); });
  job = client.get(queue, 10s);
  timed("fail", [&] { job.value().fail("declined", 1h); });
  timed("cancel", [&] { client.cancel(id); });
  timed("retry", [&] { client.retry(id); });
  job = client.get(queue, 10s);
  timed("complete", [&] { job.value().complete(); });
  timed("status", [&] { client.status(id); });
  timed("wait", [&] { client.wait(id, 10s); });
}

void follow_a_batch(weir::Client& client, const Timed& timed) {
  weir::BatchId id = 0;
  timed("open_batch", [&] { id = client.open_batch(); });
  const std::vector members(100, weir::NewJob("invoice", {"{}"}, {.batch = id}));
  timed("enqueue_many", [&] { client.enqueue_many(members); });
  timed("update_batch", [&] { client.update_batch(id, {R"({"month":3})"}); });
  timed("seal_batch", [&] { client.seal_batch(id); });
  timed("cancel_batch", [&] { client.cancel_batch(id); });
  timed("retry_batch", [&] { client.retry_batch(id); });
  timed("batch", [&] { client.batch(id); });
}

void operate(weir::Client& client, const Timed& timed) {
  const auto tenant = weir::PauseTarget::label("tenant=7");
  timed("define", [&] { client.define("invoice", {.timeout = 1min}); });
  timed("schedule", [&] { client.schedule("nightly", {"@daily"}, {"invoice"}); });
  timed("run_schedule", [&] { client.run_schedule("nightly"); });
  timed("disable_schedule", [&] { client.disable_schedule("nightly"); });
  timed("enable_schedule", [&] { client.enable_schedule("nightly"); });
  timed("unschedule", [&] { client.unschedule("nightly"); });
  timed("set_limit", [&] { client.set_limit(weir::LimitType::concurrency, "hot", 0); });
  timed("unlock", [&] { client.unlock(weir::LimitType::unique, "lock-7"); });
  timed("pause", [&] { client.pause(tenant); });
  timed("resume", [&] { client.resume(tenant); });
}

}  // namespace

nlohmann::json time_calls(const weir::Database& database, const nlohmann::json& /*settings*/) {
  using Clock = std::chrono::steady_clock;
  nlohmann::json milliseconds;
  const Timed timed = [&](const char* name, const std::function<void()>& call) {
    const auto start = Clock::now();
    call();
    milliseconds[name] = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  weir::Client client{database};
  // The first round connects, and has the server compile Weir's functions.
  for (int round = 0; round < 2; ++round) {
    follow_a_job(client, std::to_string(getpid()), timed);
    follow_a_batch(client, timed);
    operate(client, timed);
  }
  return milliseconds;
}
