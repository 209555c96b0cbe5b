// The Dispatcher as the threads that exchange with the database see it.
#include <algorithm>

#include "worker/dispatcher.hpp"

namespace weir::worker {

bool Dispatcher::may_claim() const {
  return !is_stopping_ && !outbox_.is_full() && tenure_.holds_lease() &&
         quarantine_.loner() == nullptr;
}

// A second connection costs the server as much as thousands of jobs, and adds to a crowd.
bool Dispatcher::gains_from_overlap() const {
  return last_claim_ > 3 &&
         std::ranges::none_of(pools_, [](const Pool& pool) { return pool.lookout.is_crowded(); });
}

std::optional<Request> Dispatcher::next_request() {
  Lock lock(mutex_);
  while (!is_closed_) {
    const auto now = Clock::now();
    const bool must_report = outbox_.send_by() <= now;
    auto wake_at = outbox_.send_by();
    auto chosen = pools_.end();
    for (auto pool = pools_.begin(); pool != pools_.end() && chosen == pools_.end(); ++pool) {
      if (!pool->has_room(must_report) || !may_claim()) continue;
      const auto look_at = pool->lookout.next_look();
      if (look_at <= now) chosen = pool;
      wake_at = std::min(wake_at, look_at);
    }
    if (exchanges_ > 0 && !gains_from_overlap()) {
      wake_at = std::max(wake_at, last_exchange_ + longest_lone_exchange);
    }
    if (is_taking_roll_) wake_at = never;
    if (wake_at > now) {
      wait_until(exchange_wanted_, lock, wake_at);
      continue;
    }

    Request request{.worker = tenure_.id()};
    if (chosen != pools_.end()) {
      request.claim = begin_claim(*chosen, now);
      pools_.splice(pools_.end(), pools_, chosen);
    }
    // An idle thread should not wait for a key whose job has ended.
    request.reports = outbox_.take(
        now, request.claim && request.claim->expects_limits && request.claim->slots > 0);
    request.progress = outbox_.take_progress(now, !request.reports.empty());
    ++exchanges_;
    last_exchange_ = now;
    // The other connection may be needed too, now or at a time that this thread was waiting for.
    if (!outbox_.empty() || std::ranges::any_of(pools_, [](auto& p) { return p.has_room(); })) {
      exchange_wanted_.notify_one();
    }
    return request;
  }
  return std::nullopt;
}

Claim Dispatcher::begin_claim(Pool& pool, Clock::time_point now) {
  Claim claim = pool.begin_claim(now);
  claim.number = ++last_claim_;
  if (kinds_ != nullptr) claim.kinds = kinds_->quickness_json();
  // Even with no thread free: the claim then stops at a suspect, rather than pass it for as long as
  // quick jobs keep the threads busy.
  claim.takes_suspect = quarantine_.begin_claim();
  return claim;
}

std::vector<JobId> Dispatcher::apply(Request request, Reply reply) {
  std::vector<JobId> too_late;
  const auto now = Clock::now();
  const Lock lock(mutex_);
  --exchanges_;
  is_cut_off_ = false;
  outbox_.confirm(request.reports);
  if (request.worker != tenure_.id()) {
    reply = {};
  } else if (!reply.stale.empty() || !detaching_.empty()) {
    for (auto& report : request.reports) {
      if (report.type == Report::Type::detach) {
        detaching_.erase(report.id);
        progressed_.notify_all();
      } else if (std::ranges::binary_search(reply.busy, report.id)) {
        outbox_.add_for_later(std::move(report), now);
      } else if (!report.may_be_stale && std::ranges::binary_search(reply.stale, report.id)) {
        too_late.push_back(report.id);
      }
    }
  }
  if (request.claim) receive(*request.claim, reply, now);
  if (is_stopping_ || is_taking_roll_ || is_quiet()) progressed_.notify_all();
  return too_late;
}

void Dispatcher::receive(const Claim& claim, Reply& reply, Clock::time_point now) {
  Pool& pool = *claim.pool;
  quarantine_.end_claim(claim.takes_suspect);
  std::size_t sharing = 0;
  for (const auto& attempt : reply.attempts) {
    sharing += attempt->lease.is_own ? 0 : 1;
    if (kinds_ != nullptr) attempt->kind = &kinds_->at(attempt->job.kind);
    quarantine_.admit(*attempt);
  }
  if (sharing > 0) outbox_.expect(claim.number, sharing);
  pool.end_claim(claim, reply, now);
  if (is_stopping_) give_back(pool, never);
  if (kinds_ == nullptr) pool.job_arrived.notify_all();
  if (pool.next_fetched() != nullptr) {
    pool.job_arrived.notify_one();
    set_timer(now + max_wait_to_start);
  }
}

void Dispatcher::abandon(Request request, bool was_sent) {
  const Lock lock(mutex_);
  --exchanges_;
  is_cut_off_ = true;
  if (request.worker == tenure_.id()) outbox_.put_back(std::move(request.reports));
  if (request.claim) {
    quarantine_.end_claim(request.claim->takes_suspect);
    request.claim->pool->abandon_claim(*request.claim);
    if (was_sent) tenure_.lose(request.claim->number);
  }
  if (was_sent) request_beat();
  wake_all();
}

std::optional<Roll> Dispatcher::take_roll(Clock::time_point deadline) {
  Lock lock(mutex_);
  is_taking_roll_ = true;
  const bool is_still = progressed_.wait_until(lock, deadline, [&] { return exchanges_ == 0; });
  is_taking_roll_ = false;
  exchange_wanted_.notify_all();
  if (!is_still) return std::nullopt;

  Roll roll{.worker = tenure_.id(),
            .last_claim = last_claim_,
            .lost_claims = tenure_.next_beat().lost_claims};
  const auto enter = [&](JobId id, ClaimNumber claim) {
    roll.ids.push_back(id);
    roll.claims.push_back(claim);
  };
  for (const auto& pool : pools_) {
    for (const auto& attempt : pool.fetched()) enter(attempt->job.id, attempt->lease.claim);
    for (const auto& attempt : pool.running()) enter(attempt->job.id, attempt->lease.claim);
  }
  outbox_.for_each_report([&](const Report& report) { enter(report.id, report.lease.claim); });
  return roll;
}

}  // namespace weir::worker
