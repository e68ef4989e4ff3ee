#include "run/fix.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace jitfix {

std::vector<Outcome> fix(const Request& request, Staging& staging, const Listener& listener) {
  make_output_directory(request);
  SymbolStore symbols(request.symbol_options);
  Batch batch(request.tasks);
  const RunContext context{request, staging, symbols, batch};
  std::vector<std::packaged_task<Outcome()>> jobs;
  std::vector<std::future<Outcome>> results;
  for (const Task& task : request.tasks) {
    const auto progress = [&](std::uint64_t done, std::uint64_t total) {
      if (listener.on_progress) listener.on_progress(task, done, total);
    };
    jobs.emplace_back([&, progress] { return run_job(task, context, progress); });
    results.push_back(jobs.back().get_future());
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) jobs[index]();
  };
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> workers;
  while (jobs.size() > 1 && workers.size() < std::min(cores, jobs.size())) {
    workers.emplace_back(work);
  }
  if (workers.empty()) work();

  std::vector<Outcome> outcomes;
  for (std::future<Outcome>& result : results) {
    outcomes.push_back(result.get());
    if (listener.on_outcome) listener.on_outcome(outcomes.back());
  }
  return outcomes;
}

void make_output_directory(const Request& request) {
  if (request.output_directory && !request.dry_run) make_folder(*request.output_directory);
}

}  // namespace jitfix
