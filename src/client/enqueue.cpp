#include <fmt/core.h>
#include <weir/client.hpp>
#include <weir/error.hpp>

#include <algorithm>
#include <utility>

#include "client/calls.hpp"
#include "client/json_text.hpp"
#include "client/options.hpp"
#include "pg/array.hpp"
#include "pg/connection.hpp"

namespace weir {
namespace {

// PostgreSQL refuses a JSON value over 256 MB, and one that is much smaller parses faster.
constexpr std::size_t chunk_bytes = 1 << 20;

Enqueued read_enqueued(const pg::Result& result, int row) {
  using enum Enqueued::Outcome;
  const auto word = result.text(row, 1);
  auto outcome = enqueued;
  if (word == "duplicate") outcome = duplicate;
  if (word == "replaced") outcome = replaced;
  if (word == "rejected") outcome = rejected;
  return {.id = result.integer(row, 0), .outcome = outcome};
}

[[noreturn]] void refuse_job(std::size_t index, std::string_view cause, const std::string& state) {
  const std::string message = fmt::format("job {}: {}", index + 1, cause);
  if (state == "23505") throw DuplicateJob(message, state, index);
  throw InvalidInput(message, state, index);
}

// Calls `write` with the index of each job, and names the job in what that throws.
template <typename Write>
void for_each_job(std::span<const NewJob> jobs, Write write) {
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    try {
      write(index);
    } catch (const InvalidInput& error) {
      refuse_job(index, error.what(), {});
    }
  }
}

std::string_view without_nul(std::string_view json) {
  if (client::has_nul_escape(json)) throw InvalidInput("text must not hold a NUL");
  return json;
}

std::string_view checked_args(const NewJob& job) {
  // Args are spliced into a list, where anything but one value could pass for other jobs.
  if (!client::is_json(job.args.text)) throw InvalidInput("args are not valid JSON");
  return without_nul(job.args.text);
}

// A job's kind and options, as the inside of a JSON object.
std::string shape_of(const NewJob& job, std::string_view options) {
  std::string shape = R"("kind":)" + client::quote_json(job.kind, "kind");
  if (options != "{}") (shape += ',') += options.substr(1, options.size() - 2);
  without_nul(shape);
  return shape;
}

struct Statements {
  std::string_view sql;
  std::vector<pg::Params> chunks{};
};

Statements list_in_full(std::span<const NewJob> jobs, const std::vector<std::string>& options) {
  Statements statements{"select * from weir.enqueue_many($1)"};
  // Names reach no further than their statement.
  const bool is_graph =
      std::ranges::any_of(jobs, [](const NewJob& job) { return job.options.name.has_value(); });
  std::string list;
  for_each_job(jobs, [&](std::size_t index) {
    list += list.empty() ? "[{" : ",{";
    list += shape_of(jobs[index], options[index]) + R"(,"args":)";
    (list += checked_args(jobs[index])) += '}';
    if ((list.size() >= chunk_bytes && !is_graph) || index + 1 == jobs.size()) {
      statements.chunks.push_back({std::exchange(list, {}) + ']'});
    }
  });
  return statements;
}

Statements list_args(std::span<const NewJob> jobs, const std::string& options) {
  // The server reads a parameter of jsonb[] with kilobytes of scratch memory for each element.
  Statements statements{
      "select * from weir.enqueue_each($1, array(select unnest($2::text[])::jsonb), $3)"};
  pg::ArrayWriter list(pg::Type::text);
  for_each_job(jobs, [&](std::size_t index) {
    if (index == 0) shape_of(jobs[index], options);
    list.add_bytes(jobs[index].args.text);
    if (list.bytes() >= chunk_bytes || index + 1 == jobs.size()) {
      statements.chunks.push_back({jobs[index].kind, list.finish(), options});
      list = pg::ArrayWriter(pg::Type::text);
    }
  });
  return statements;
}

Statements write_statements(std::span<const NewJob> jobs) {
  std::vector<std::string> options;
  options.reserve(jobs.size());
  bool are_alike = jobs.size() > 1;
  for_each_job(jobs, [&](std::size_t index) {
    const NewJob& job = jobs[index];
    options.push_back(client::options_json(job.options));
    are_alike =
        are_alike && job.kind == jobs[0].kind && options[index] == options[0] && !job.options.name;
  });
  return are_alike ? list_args(jobs, options[0]) : list_in_full(jobs, options);
}

std::vector<Enqueued> send(const client::Execute& execute, const Statements& statements,
                           std::span<const NewJob> jobs) {
  std::vector<Enqueued> answers;
  answers.reserve(jobs.size());
  for (const auto& chunk : statements.chunks) {
    try {
      const auto result = execute(statements.sql, chunk);
      for (int row = 0; row < result.rows(); ++row) answers.push_back(read_enqueued(result, row));
    } catch (const InvalidInput& error) {
      const auto index = error.job_index();
      if (!index) {
        // The server does not say which job's args it could not read.
        for_each_job(jobs, [&](std::size_t suspect) { checked_args(jobs[suspect]); });
        throw;
      }
      const std::string_view message = error.what();
      refuse_job(answers.size() + *index, message.substr(message.find(": ") + 2), error.sqlstate());
    }
  }
  return answers;
}

}  // namespace

Enqueued client::run_schedule(const Execute& execute, std::string_view name) {
  return read_enqueued(execute("select * from weir.cron_run($1)", {name}), 0);
}

Enqueued client::enqueue(const Execute& execute, const NewJob& job) {
  return read_enqueued(execute("select * from weir.enqueue($1, $2, $3)",
                               {job.kind, job.args, options_json(job.options)}),
                       0);
}

std::vector<Enqueued> client::enqueue_many(const Execute& execute, const Transact& transact,
                                           std::span<const NewJob> jobs) {
  const Statements statements = write_statements(jobs);
  if (statements.chunks.size() <= 1) return send(execute, statements, jobs);
  std::vector<Enqueued> answers;
  transact([&] { answers = send(execute, statements, jobs); });
  return answers;
}

Enqueued enqueue(PGconn* connection, const NewJob& job, std::string_view schema) {
  return client::enqueue(client::on_connection(connection, schema), job);
}

std::vector<Enqueued> enqueue_many(PGconn* connection, std::span<const NewJob> jobs,
                                   std::string_view schema) {
  const auto execute = client::on_connection(connection, schema);
  const auto transact = [&](const std::function<void()>& body) {
    if (pg::in_transaction(connection)) return body();
    execute("begin", {});
    try {
      body();
      execute("commit", {});
    } catch (const Error&) {
      if (pg::in_transaction(connection)) execute("rollback", {});
      throw;
    }
  };
  return client::enqueue_many(execute, transact, jobs);
}

}  // namespace weir
