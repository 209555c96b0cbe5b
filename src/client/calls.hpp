// Typed calls to the SQL functions, on a connection of Weir's own or of the caller's.
#pragma once

#include <weir/batch.hpp>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "pg/param.hpp"
#include "pg/result.hpp"

namespace weir::client {

// In the order of State.
constexpr std::array<std::string_view, 7> state_names{"scheduled", "ready",  "blocked",  "running",
                                                      "completed", "failed", "cancelled"};

// Runs one statement that is written for the schema `weir`.
using Execute = std::function<pg::Result(std::string_view sql, const pg::Params&)>;

Execute on_connection(PGconn* connection, std::string_view schema);

Enqueued enqueue(const Execute& execute, const NewJob& job);
// A long list takes several statements, which `transact` must make all or nothing.
using Transact = std::function<void(const std::function<void()>& body)>;
std::vector<Enqueued> enqueue_many(const Execute& execute, const Transact& transact,
                                   std::span<const NewJob> jobs);
void complete(const Execute& execute, const Job& job, const Json& result);
// From rows of id, kind, state, result and error.
std::vector<JobStatus> read_statuses(const pg::Result& rows);
BatchId open_batch(const Execute& execute, const BatchOptions& options);
void seal_batch(const Execute& execute, BatchId id);
void reopen_batch(const Execute& execute, BatchId id, const BatchOptions& options);
Enqueued run_schedule(const Execute& execute, std::string_view name);
void pause(const Execute& execute, const PauseTarget& target, std::optional<Duration> duration);

}  // namespace weir::client
