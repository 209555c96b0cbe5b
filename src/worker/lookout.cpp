#include "worker/lookout.hpp"

#include <algorithm>

namespace weir::worker {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration first_follow_up = 1ms;
constexpr Clock::duration last_follow_up = 1100ms;
constexpr Clock::duration free_seek = 250us;
constexpr Clock::duration first_crowd_wait = 2ms;
constexpr Clock::duration last_crowd_wait = 250ms;

}  // namespace

void Lookout::notice_activity() {
  look_now();
  follow_up_wait_ = first_follow_up;
}

Clock::time_point Lookout::next_rewind() const {
  if (!bookmark_ || seek_ <= free_seek) return {};
  return last_rewind_ + seek_ * (has_backlog_ || is_finding_ ? 50 : 4);
}

Clock::time_point Lookout::next_look() const {
  if (is_urged_ || has_backlog_) return crowd_gone_;
  return std::min(
      {follow_up_, std::max(next_due_, next_rewind()), is_rewind_owed_ ? next_rewind() : never});
}

Lookout::Look Lookout::begin(Clock::time_point now) {
  const bool rewind = now >= next_rewind();
  is_urged_ = false;
  follow_up_ = never;
  is_rewind_owed_ = !rewind;
  if (rewind) {
    last_rewind_ = now;
    next_due_ = never;
  }
  return {.rewind = rewind, .bookmark = bookmark_, .generation = generation_};
}

void Lookout::end(const Look& look, Finding finding, Clock::time_point now) {
  has_backlog_ = finding.more;
  is_finding_ = finding.found_any;
  crowd_wait_ = finding.is_crowded ? std::clamp(2 * crowd_wait_, first_crowd_wait, last_crowd_wait)
                                   : crowd_wait_ / 4;
  if (finding.is_crowded) crowd_gone_ = now + crowd_wait_;
  if (finding.next_due) expect_job_at(*finding.next_due);
  if (finding.has_rewound) {
    ++generation_;
    // One slow measurement may only mean that the server was preempted.
    seek_ = std::min(finding.seek, 4 * std::max(seek_, free_seek));
  }
  // A look that set out before the last rewind came back would undo it.
  if (finding.has_rewound || look.generation == generation_)
    bookmark_ = std::move(finding.bookmark);

  if (finding.found_any) follow_up_wait_ = first_follow_up;
  if (follow_up_wait_ && *follow_up_wait_ <= last_follow_up) {
    follow_up_ = now + *follow_up_wait_;
    *follow_up_wait_ *= 4;
  }
}

}  // namespace weir::worker
