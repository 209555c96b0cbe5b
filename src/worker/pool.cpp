#include "worker/pool.hpp"

#include <algorithm>

#include "worker/kinds.hpp"

namespace weir::worker {
namespace {

// For one claim, and for all that waits in a pool. A larger job still comes, alone.
constexpr std::size_t max_bytes = 1536 << 10;

std::size_t size_of(const Attempt& attempt) {
  return attempt.job.args.text.size() + attempt.job.labels.text.size();
}

}  // namespace

// Negative when threads wait that no job is coming for.
int Pool::spare_jobs() const {
  return static_cast<int>(fetched_.size()) + claiming_ - waiting_threads;
}

int Pool::ahead(bool is_free_ride) const {
  if (fetched_bytes_ >= max_bytes) return 0;
  const int on_hand = std::max(spare_jobs(), 0);
  if (meets_limits_ && relay_.is_running())
    return std::min(relay_.leg_size(), sizer_.room(on_hand));
  return sizer_.ahead(on_hand, is_free_ride);
}

bool Pool::has_room(bool is_free_ride) const {
  // Two claims can be answered in either order, which a single thread would show.
  if (!hints || (queues.threads == 1 && is_claiming())) return false;
  // The keys that the next jobs need are mostly held by those on hand, so these go first.
  if (meets_limits_) {
    return (spare_jobs() < 0 && !is_claiming()) || (relay_.has_free_leg() && ahead(true) > 0);
  }
  return spare_jobs() < 0 || ahead(is_free_ride) > 0;
}

Claim Pool::begin_claim(Clock::time_point now) {
  const auto long_jobs = std::ranges::count_if(running_, [&](const AttemptPtr& attempt) {
    return now - attempt->started_at > 2 * ClaimSizer::horizon;
  });
  sizer_.set_threads(std::max(queues.threads - static_cast<int>(long_jobs), 1));
  Claim claim{.pool = this,
              .queues = &queues,
              .slots = std::max(-spare_jobs(), 0),
              .ahead = ahead(true),
              .bytes = max_bytes,
              .expects_limits = meets_limits_,
              .look = lookout.begin(now)};
  claiming_ += claim.slots + claim.ahead;
  relay_.begin_claim();
  return claim;
}

void Pool::end_claim(const Claim& claim, Reply& reply, Clock::time_point now) {
  claiming_ -= claim.slots + claim.ahead;
  ++claims_ended_;
  const bool was_turned_away = reply.finding.is_crowded && reply.attempts.empty();
  lookout.end(claim.look, std::move(reply.finding), now);
  int quick_jobs = 0;
  for (auto& attempt : reply.attempts) {
    quick_jobs += attempt->lease.is_own ? 0 : 1;
    fetched_bytes_ += size_of(*attempt);
    fetched_.push_back(std::move(attempt));
  }
  const bool was_filled = std::ssize(reply.attempts) == claim.slots + claim.ahead;
  if (!was_turned_away) sizer_.record_claim(quick_jobs, was_filled);
  relay_.end_claim(claim.number, quick_jobs, was_filled);
  meets_limits_ = reply.met_limits;
}

void Pool::abandon_claim(const Claim& claim) {
  claiming_ -= claim.slots + claim.ahead;
  relay_.end_claim(claim.number, 0, false);
  sizer_.start_over();
  lookout.forget_bookmark();
  lookout.notice_activity();
}

AttemptPtr Pool::start(Clock::time_point now) {
  AttemptPtr attempt = std::move(fetched_.front());
  fetched_.pop_front();
  fetched_bytes_ -= size_of(*attempt);
  attempt->started_at = now;
  // A series sets the timeout going when its job really begins.
  if (attempt->timeout && (attempt->kind == nullptr || !attempt->kind->series_handler)) {
    attempt->times_out_at = now + *attempt->timeout;
  }
  attempt->place_in_running = running_.size();
  running_.push_back(attempt);
  return attempt;
}

void Pool::finish(const Attempt& attempt, Clock::time_point now) {
  if (!attempt.lease.is_own) sizer_.record_duration(now - attempt.started_at);
  remove_running(attempt);
  // Its end may let another job run, and the report makes the round trip anyway.
  lookout.look_now();
}

void Pool::remove_running(const Attempt& attempt) {
  if (attempt.care == Care::ahead) relay_.leave(attempt.lease.claim);
  running_.back()->place_in_running = attempt.place_in_running;
  std::swap(running_[attempt.place_in_running], running_.back());
  running_.pop_back();
}

void Pool::start_over() {
  sizer_.start_over();
  lookout.forget_bookmark();
  lookout.look_now();
}

std::vector<AttemptPtr> Pool::take_back(Clock::time_point time, const Attempt* except) {
  std::vector<AttemptPtr> taken;
  std::erase_if(fetched_, [&](const AttemptPtr& attempt) {
    if (attempt->claimed_at > time || attempt.get() == except) return false;
    fetched_bytes_ -= size_of(*attempt);
    if (attempt->care == Care::ahead) relay_.leave(attempt->lease.claim);
    taken.push_back(attempt);
    return true;
  });
  if (!taken.empty()) start_over();
  return taken;
}

bool Pool::is_unused() const { return fetched_.empty() && running_.empty() && !is_claiming(); }

}  // namespace weir::worker
