#pragma once

#include <algorithm>
#include <chrono>

#include "pg/wakeup.hpp"

namespace weir::worker {

// A mean that follows about the last eight durations. One long job among quick ones moves it
// little.
class RunningMean {
 public:
  void add(Clock::duration sample) {
    sample = std::min<Clock::duration>(sample, std::chrono::milliseconds(100));
    mean_ = mean_ ? *mean_ + (sample - *mean_) / 8 : sample;
  }
  [[nodiscard]] Clock::duration value() const { return mean_.value_or(Clock::duration{}); }

 private:
  std::optional<Clock::duration> mean_;
};

// Decides how many jobs a pool fetches beyond its free threads: as many as it will start within
// `horizon`, going by how long its quick jobs take.
class ClaimSizer {
 public:
  static constexpr std::chrono::milliseconds horizon{25};
  // Past this, a larger claim saves nothing more per job.
  static constexpr int max_claim = 2000;

  explicit ClaimSizer(int threads) : threads_(threads) {}

  // Of the pool's threads, those that no long job is keeping.
  void set_threads(int threads) { threads_ = threads; }
  void record_duration(Clock::duration duration) { duration_.add(duration); }
  // The reserve grows from what claims really bring, so that a worker neither locks rows it has no
  // use for nor strips a short queue that others could share.
  void record_claim(int quick_jobs, bool was_filled) {
    ceiling_ = std::min(was_filled ? 4 * quick_jobs : quick_jobs + quick_jobs / 4, 2 * max_claim);
  }
  void start_over() { ceiling_ = 0; }

  // How many to ask for, given how many are on hand or on their way. It waits until half the
  // reserve is used, unless the round trip is being made anyway.
  [[nodiscard]] int ahead(int on_hand, bool is_free_ride) const {
    const int reserve = std::min(ceiling_, pace());
    const int wanted = std::clamp(reserve - on_hand, 0, max_claim);
    return is_free_ride || 2 * wanted >= reserve ? wanted : 0;
  }

  // The most that it could ask for, whatever claims have brought.
  [[nodiscard]] int room(int on_hand) const { return std::clamp(pace() - on_hand, 0, max_claim); }

 private:
  [[nodiscard]] int pace() const {
    const auto each = std::max(duration_.value(), Clock::duration{1});
    return static_cast<int>(std::min<std::int64_t>(2 * max_claim, threads_ * horizon / each));
  }

  int threads_;
  int ceiling_ = 0;
  RunningMean duration_;
};

}  // namespace weir::worker
