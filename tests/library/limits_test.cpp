#include <atomic>

#include "fixture.hpp"

namespace weir::test {
namespace {

class Limits : public Installed {
 protected:
  // The rules that a job was stored with. The job is cancelled, which frees its keys.
  std::string rules_of(JobId id) {
    client.cancel(id);
    return app.query("select rules::text from weir.job where id = $1", {id}).at(0);
  }
  std::vector<std::string> claim_all() {
    return app.query("select id from weir.claim('default', 100, '1 hour')");
  }
  Enqueued offer(OnDuplicate on_conflict) {
    return client.enqueue({"job", {"{}"}, {.unique = {{.on_conflict = on_conflict}}}});
  }
};

TEST_F(Limits, EachOptionGivesTheLimitThatItsJsonDoes) {
  const std::vector<std::pair<Options, std::string>> cases{
      {{.unique = {{}}}, R"({"unique": true})"},
      {{.unique = {{.key = "a", .until = Until::started, .on_conflict = OnDuplicate::replace},
                   {.key = "b", .until = Until::expired, .ttl = 1500ms, .limit = 3},
                   {.key = "{args.absent}", .optional = true}}},
       R"({"unique": [{"key": "a", "until": "started", "on_conflict": "replace"},
                      {"key": "b", "until": "expired", "ttl": 1.5, "limit": 3}]})"},
      {{.debounce = Debounce{.key = "d", .wait = 5s, .max_wait = 1min}},
       R"({"debounce": {"key": "d", "wait": 5, "max_wait": 60}})"},
      {{.labels = {{"account", std::vector<std::string>{"1", "2"}}},
        .concurrency = {{.key = "{labels.account}", .limit = 2, .ordered = true}}},
       R"({"concurrency": [{"key": "1", "limit": 2, "ordered": true},
                           {"key": "2", "limit": 2, "ordered": true}]})"},
      {{.concurrency = {{.on_conflict = OnFull::skip},
                        {.key = "r", .on_conflict = OnFull::reject}}},
       R"({"concurrency": [{"on_conflict": "skip"}, {"key": "r", "on_conflict": "reject"}]})"},
      {{.key = "api", .rate = {{.limit = 100, .per = 250ms}}},
       R"({"rate": {"key": "api", "limit": 100, "per": "250ms"}})"},
      {{.lock = Lock::until_executing}, R"({"lock": "until_executing"})"},
      {{.lock = Lock::until_executed}, R"({"lock": "until_executed"})"},
      {{.lock = Lock::until_expired, .lock_ttl = 1h},
       R"({"lock": "until_expired", "lock_ttl": "1h"})"},
      {{.lock = Lock::while_executing}, R"({"lock": "while_executing"})"},
      {{.lock = Lock::until_and_while_executing}, R"({"lock": "until_and_while_executing"})"},
  };
  for (const auto& [options, json] : cases) {
    app.query("begin");
    const auto id = app.query("select id from weir.enqueue('job', '{}', $1)", {json}).at(0);
    const auto expected = app.query("select rules::text from weir.job where id = $1", {id}).at(0);
    app.query("rollback");
    EXPECT_THAT(expected, HasSubstr(":"));
    EXPECT_EQ(rules_of(enqueue(options)), expected) << json;
  }
}

TEST_F(Limits, ImpossibleOnesAreRefusedByName) {
  const std::vector<std::pair<Options, std::string>> cases{
      {{.unique = {{.until = Until::expired}}}, "unique.ttl"},
      {{.debounce = Debounce{}}, "debounce.wait"},
      {{.concurrency = {{.limit = 0}}}, "concurrency.limit"},
      {{.concurrency = {{.key = "{labels.entity}"}}}, "{labels.entity}"},
      {{.rate = {{.limit = 5}}}, "rate.per"},
      {{.lock = Lock::until_expired}, "lock_ttl"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { enqueue(refused.first); },
                ThrowsMessage<InvalidInput>(HasSubstr(refused.second)));
  }
  EXPECT_THAT(sandbox.jobs(), IsEmpty());
}

TEST_F(Limits, AnEnqueueSaysWhatBecameOfATwin) {
  using enum Enqueued::Outcome;
  const auto holder = offer(OnDuplicate::skip);
  const auto skipped = offer(OnDuplicate::skip);
  EXPECT_EQ(holder.outcome, enqueued);
  EXPECT_EQ(std::pair(skipped.id, skipped.outcome), std::pair(holder.id, duplicate));
  EXPECT_THAT([&] { offer(OnDuplicate::error); },
              ThrowsMessage<DuplicateJob>(HasSubstr("held by job " + std::to_string(holder.id))));
  EXPECT_EQ(offer(OnDuplicate::reject).outcome, rejected);
  EXPECT_EQ(offer(OnDuplicate::replace).outcome, replaced);
  EXPECT_EQ(column(holder.id, "state"), "cancelled");
}

TEST_F(Limits, AClientOverridesUnlocksAndExplains) {
  std::vector<JobId> ids;
  while (ids.size() < 5) ids.push_back(enqueue({.rate = {{.limit = 1, .per = 1h}}}));
  EXPECT_EQ(claim_all().size(), 1);
  EXPECT_THAT(client.why(ids[1]), HasSubstr("the rate key \"job\" (limit 1 per 3600s)"));
  client.set_limit(LimitType::rate, "job", 3, 2h);
  EXPECT_EQ(claim_all().size(), 2);
  EXPECT_THAT(client.why(ids[3]), HasSubstr("(limit 3 per 7200s)"));
  client.set_limit(LimitType::rate, "job", std::nullopt);
  EXPECT_EQ(client.unlock(LimitType::rate, "job"), 3);
  EXPECT_THAT(claim_all(), ElementsAre(std::to_string(ids[3])));
}

TEST_F(Limits, AClientPausesAndResumesEachTypeOfTarget) {
  for (const auto& target : {PauseTarget::queue("default"), PauseTarget::kind("job"),
                             PauseTarget::label("tenant=7"), PauseTarget::key("api")}) {
    const JobId id =
        enqueue({.labels = {{"tenant", "7"}}, .concurrency = {{.key = "api", .limit = 9}}});
    client.pause(target);
    EXPECT_THAT(claim_all(), IsEmpty()) << target.name;
    EXPECT_TRUE(client.resume(target));
    EXPECT_FALSE(client.resume(target));
    EXPECT_THAT(claim_all(), ElementsAre(std::to_string(id)));
  }
}

TEST_F(Limits, AHandlerThatMeetsA429SnoozesAndPausesItsKey) {
  const Options options{.max_attempts = 1, .concurrency = {{.key = "api"}}};
  const JobId first = enqueue(options);
  const JobId second = enqueue(options);
  std::atomic<bool> is_throttled = true;
  Worker worker(database);
  worker.handle("job", [&](Context& context) {
    if (!is_throttled.exchange(false)) return Outcome::success();
    context.pause(PauseTarget::key("api"), 1h);
    return Outcome::snooze(1h);
  });
  const std::jthread running([&](const std::stop_token& stop) { worker.run(stop); });

  wait_until([&] { return column(second, "blocked_on") == "pause:key:api"; });
  // The pause commits before the snooze does.
  await_state(first, "scheduled");
  EXPECT_THAT(client.why(second), HasSubstr("the key \"api\" is paused until"));
  sandbox.skip_delays();
  client.resume(PauseTarget::key("api"));
  await_state(first, "completed");
  await_state(second, "completed");
  EXPECT_THAT(outcomes(first), ElementsAre("snoozed", "completed"));
}

}  // namespace
}  // namespace weir::test
