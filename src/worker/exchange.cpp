#include "worker/exchange.hpp"

#include <weir/error.hpp>

#include <algorithm>
#include <array>

#include "pg/array.hpp"

namespace weir::worker {
namespace {

using pg::ArrayReader;
using pg::ArrayWriter;

// In the order of Report::Type.
constexpr std::array<std::string_view, 10> report_words{
    "completed", "failed",    "rejected",  "snoozed", "released",
    "stopped",   "cancelled", "unstarted", "detach",  "lost"};

void add_unless_empty(ArrayWriter& array, std::string_view bytes) {
  bytes.empty() ? array.add_null() : array.add_bytes(bytes);
}

void write_leases(pg::Params& params, const std::vector<Report>& reports) {
  std::vector<ClaimNumber> shared_claims;
  std::vector<std::int64_t> shared_counts;
  std::vector<ClaimNumber> own_claims;
  for (const auto& report : reports) {
    if (report.lease.is_own) {
      own_claims.push_back(report.lease.claim);
    } else if (!shared_claims.empty() && shared_claims.back() == report.lease.claim) {
      ++shared_counts.back();
    } else {
      shared_claims.push_back(report.lease.claim);
      shared_counts.push_back(1);
    }
  }
  params.insert(params.end(), {pg::array_of(shared_claims), pg::array_of(shared_counts),
                               pg::array_of(own_claims)});
}

void write_reports(pg::Params& params, const std::vector<Report>& reports) {
  using enum pg::Type;
  ArrayWriter ids(bigint);
  ArrayWriter began(interval);
  ArrayWriter ended(interval);
  ArrayWriter words(text);
  ArrayWriter delays(interval);
  ArrayWriter errors(bytea);
  ArrayWriter results(bytea);
  const auto now = Clock::now();
  const auto ago = [&](Clock::time_point time) {
    return std::chrono::duration_cast<Duration>(now - time);
  };
  for (const auto& report : reports) {
    ids.add_integer(report.id);
    // A job with its own lease started when that did.
    report.lease.is_own ? began.add_null() : began.add_interval(ago(report.began));
    ended.add_interval(ago(report.ended));
    const bool is_plain = report.type == Report::Type::completed && report.result.empty();
    add_unless_empty(words, is_plain ? "" : report_words.at(static_cast<std::size_t>(report.type)));
    report.delay ? delays.add_interval(*report.delay) : delays.add_null();
    add_unless_empty(errors, report.error);
    add_unless_empty(results, report.result);
  }
  for (const auto* array : {&ids, &began, &ended, &words, &delays, &errors, &results}) {
    params.push_back(array->finish());
  }
}

void write_claim(pg::Params& params, const Claim& claim) {
  static const QueueList no_queues;
  const QueueList& queues = claim.queues != nullptr ? *claim.queues : no_queues;
  const pg::Param names = pg::array_of(queues.names);
  params.insert(params.end(),
                {claim.number, queues.is_all ? std::nullopt : names, queues.is_all ? names : "{}",
                 queues.in_order, claim.kinds ? pg::Param(*claim.kinds) : std::nullopt, claim.slots,
                 claim.ahead, claim.bytes, claim.takes_suspect ? 1 : 0, claim.look.rewind,
                 claim.expects_limits,
                 claim.look.bookmark ? pg::Param::binary(*claim.look.bookmark) : std::nullopt});
}

Care read_care(std::optional<std::string_view> word) {
  if (!word) return Care::ahead;
  if (*word == "prompt") return Care::prompt;
  return *word == "apart" ? Care::apart : Care::alone;
}

std::vector<AttemptPtr> read_attempts(const pg::Result& result, WorkerId worker,
                                      const Claim& claim) {
  ArrayReader ids(result.field("ids"));
  ArrayReader numbers(result.field("attempts"));
  ArrayReader cares(result.field("cares"));
  std::vector<AttemptPtr> attempts;
  const auto now = Clock::now();
  while (const auto id = ids.next_integer()) {
    Attempt& attempt = *attempts.emplace_back(std::make_shared<Attempt>());
    attempt.job.id = *id;
    attempt.job.attempt = static_cast<int>(numbers.next_integer().value_or(0));
    attempt.care = read_care(cares.next());
    attempt.lease = {.worker = worker,
                     .claim = claim.number,
                     .is_own = attempt.care != Care::ahead,
                     .place = static_cast<int>(attempts.size())};
    attempt.pool = claim.pool;
    attempt.claimed_at = now;
  }
  return attempts;
}

std::vector<AttemptPtr> in_order_of_ids(std::vector<AttemptPtr> attempts) {
  constexpr auto id_of = [](const AttemptPtr& attempt) { return attempt->job.id; };
  if (!std::ranges::is_sorted(attempts, {}, id_of)) std::ranges::sort(attempts, {}, id_of);
  return attempts;
}

// See weir.describe_jobs.
void describe(const std::vector<AttemptPtr>& attempts, const pg::Result& result) {
  std::string_view lines = result.field("args");
  ArrayReader ids(result.field("described"));
  ArrayReader kinds(result.field("kinds"));
  ArrayReader queues(result.field("queues"));
  ArrayReader labels(result.field("labels"));
  ArrayReader timeouts(result.field("timeouts"));
  ArrayReader batches(result.field("batches"));
  ArrayReader traceparents(result.field("traceparents"));
  ArrayReader hold_keys(result.field("hold_keys"));
  ArrayReader have_parents(result.field("have_parents"));
  const auto read = [&](Attempt& attempt) {
    attempt.job.kind = kinds.next().value_or("");
    attempt.job.queue = queues.next().value_or("");
    attempt.job.labels.text = labels.next().value_or("{}");
    attempt.job.batch = batches.next_integer();
    attempt.job.traceparent = traceparents.next().value_or("");
    attempt.job.has_parents = pg::read_boolean(have_parents.next().value_or(""));
    attempt.holds_key = pg::read_boolean(hold_keys.next().value_or(""));
    if (const auto timeout = timeouts.next_integer()) attempt.timeout = Duration(*timeout);
  };
  const auto copy = [](const Attempt& first, Attempt& attempt) {
    attempt.job.kind = first.job.kind;
    attempt.job.queue = first.job.queue;
    attempt.job.labels = first.job.labels;
    attempt.job.batch = first.job.batch;
    attempt.job.traceparent = first.job.traceparent;
    attempt.job.has_parents = first.job.has_parents;
    attempt.holds_key = first.holds_key;
    attempt.timeout = first.timeout;
  };

  auto next_described = ids.next_integer();
  for (const auto& attempt : attempts) {
    if (lines.empty()) throw Error("a claimed job has been deleted");
    attempt->job.args.text = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(attempt->job.args.text.size() + 1, lines.size()));
    if (attempt->job.id == next_described) {
      read(*attempt);
      next_described = ids.next_integer();
    } else {
      copy(*attempts.front(), *attempt);
    }
  }
}

void read_long_args(client::Session& session, std::vector<AttemptPtr> attempts, Duration timeout) {
  std::erase_if(attempts, [](const AttemptPtr& attempt) { return attempt->job.args.text != "?"; });
  if (attempts.empty()) return;
  ArrayWriter ids(pg::Type::bigint);
  for (const auto& attempt : attempts) ids.add_integer(attempt->job.id);
  const pg::Result result =
      session.call_bare("select * from weir.read_args($1)", {ids.finish()},
                        {.timeout = timeout, .binary_result = true, .is_frequent = true});
  if (result.rows() != std::ssize(attempts)) throw Error("a claimed job has been deleted");
  for (int row = 0; const auto& attempt : attempts) attempt->job.args.text = result.text(row++);
}

void send_progress(client::Session& session, const std::map<JobId, Progress>& progress,
                   Duration timeout) {
  ArrayWriter ids(pg::Type::bigint);
  ArrayWriter attempts(pg::Type::bigint);
  ArrayWriter texts(pg::Type::bytea);
  for (const auto& [id, latest] : progress) {
    ids.add_integer(id);
    attempts.add_integer(latest.attempt);
    add_unless_empty(texts, latest.text);
  }
  session.call("select weir.record_progress($1, $2, $3)",
               {ids.finish(), attempts.finish(), texts.finish()}, {.timeout = timeout});
}

std::vector<JobId> read_sorted(std::string_view array) {
  auto ids = pg::read_integers(array);
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

Reply exchange(client::Session& session, const Request& request, Duration timeout) {
  if (!request.progress.empty()) send_progress(session, request.progress, timeout);
  if (request.reports.empty() && !request.claim) return {};
  pg::Params params{request.worker};
  write_leases(params, request.reports);
  write_reports(params, request.reports);
  write_claim(params, request.claim.value_or(Claim{}));
  const pg::Result result = session.call_bare(
      "call weir.exchange($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, "
      "$17, $18, $19, $20, $21, $22, $23)",
      params, {.timeout = timeout, .binary_result = true, .is_frequent = true});

  Reply reply;
  reply.busy = read_sorted(result.field("busy"));
  reply.stale = read_sorted(result.field("stale"));
  if (request.claim) {
    reply.attempts = read_attempts(result, request.worker, *request.claim);
    auto by_id = in_order_of_ids(reply.attempts);
    describe(by_id, result);
    read_long_args(session, std::move(by_id), timeout);
    reply.finding.found_any = !reply.attempts.empty();
    reply.met_limits = pg::read_boolean(result.field("met_limits"));
    reply.finding.has_rewound = pg::read_boolean(result.field("has_rewound"));
    reply.finding.is_crowded = pg::read_boolean(result.field("is_crowded"));
    reply.finding.more = pg::read_boolean(result.field("more"));
    reply.finding.seek = pg::read_microseconds(result.field("seek")).value_or(Duration{});
    if (const auto mark = result.field("bookmark"); !mark.empty()) reply.finding.bookmark = mark;
    if (const auto wait = pg::read_microseconds(result.field("next_due"))) {
      reply.finding.next_due = Clock::now() + *wait;
    }
  }
  return reply;
}

}  // namespace weir::worker
