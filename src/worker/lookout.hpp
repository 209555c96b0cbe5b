#pragma once

#include <optional>
#include <string>

#include "pg/wakeup.hpp"

namespace weir::worker {

constexpr Clock::time_point never = Clock::time_point::max();

// Decides when a pool looks for jobs, and whether from the heads of its queues or from where it
// left off. Going back to the heads finds late commits and higher priorities, but walks over dead
// rows, so it gets a share of the time in keeping with what it last cost.
class Lookout {
 public:
  struct Look {
    bool rewind = true;
    std::optional<std::string> bookmark{};  // A weir.bookmark, which only the database reads.
    int generation = 0;
  };
  struct Finding {
    bool found_any = false;
    bool more = false;
    bool is_crowded = false;   // Too many other workers are waiting to claim.
    bool has_rewound = false;  // The database also does so unasked, after releasing jobs.
    std::optional<std::string> bookmark{};
    Clock::duration seek{};
    std::optional<Clock::time_point> next_due{};
  };

  // There may be a job anywhere in the queues.
  void look_now() { is_urged_ = is_rewind_owed_ = true; }
  // The same, and commits that sent no notification may follow.
  void notice_activity();
  void expect_job_at(Clock::time_point due) { next_due_ = std::min(next_due_, due); }
  void forget_bookmark() { bookmark_.reset(); }

  // Whether claims have lately been turned away, because too many other workers were waiting.
  [[nodiscard]] bool is_crowded() const { return crowd_wait_ >= std::chrono::microseconds(100); }
  [[nodiscard]] Clock::time_point next_look() const;
  Look begin(Clock::time_point now);
  void end(const Look& look, Finding finding, Clock::time_point now);

 private:
  [[nodiscard]] Clock::time_point next_rewind() const;

  bool is_urged_ = false;
  bool has_backlog_ = false;
  bool is_finding_ = false;
  bool is_rewind_owed_ = false;
  std::optional<Clock::duration> follow_up_wait_;
  Clock::time_point follow_up_ = never;
  Clock::time_point next_due_ = never;
  Clock::duration crowd_wait_{};
  Clock::time_point crowd_gone_;

  std::optional<std::string> bookmark_;
  int generation_ = 0;
  Clock::time_point last_rewind_;
  Clock::duration seek_{};
};

}  // namespace weir::worker
