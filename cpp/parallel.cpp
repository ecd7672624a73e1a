#include "parallel.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>
#include <vector>

#include "panel.hpp"

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace pata {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr double kFlopsPerThread = 2e6;  // about what starting one costs
constexpr double kFlopsPerChunk = 2e7;

std::atomic<int> thread_count{1};
std::atomic<void (*)()> interrupt_check{nullptr};

// Subnormal products are a hundred times slower on many CPUs, and never matter here.
class FlushSubnormals {
#if defined(__SSE2__)
 public:
  explicit FlushSubnormals(bool flush) : saved_(_mm_getcsr()) {
    _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
  }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_;
#else
 public:
  explicit FlushSubnormals(bool /*flush*/) {}
#endif
};

struct Abandoned : std::exception {};

struct Job {
  const std::function<void(Index)>* task = nullptr;
  Index count = 0;
  std::atomic<Index> next{0};
  std::atomic<Index> failed_at{0};  // count while all is well; -1 after an interrupt
  std::mutex mutex;
  std::exception_ptr error;
  Clock::time_point last_poll = Clock::now();

  void fail(Index index) {
    const std::scoped_lock lock(mutex);
    if (index < failed_at) {
      failed_at = index;
      error = std::current_exception();
    }
  }

  void poll() {
    auto* check = interrupt_check.load();
    if (check == nullptr || failed_at < 0 || Clock::now() - last_poll < kPollInterval) {
      return;
    }
    try {
      const FlushSubnormals ordinary_arithmetic(false);
      check();
    } catch (...) {
      fail(-1);
    }
    last_poll = Clock::now();
  }
};

struct Worker {
  Job* job = nullptr;
  Index index = 0;
  bool is_caller = false;
};
thread_local Worker worker;

void work(Job& job, bool is_caller) {
  const FlushSubnormals flush(true);
  const Worker outer = worker;
  for (Index index = job.next++; index < job.failed_at; index = job.next++) {
    worker = {&job, index, is_caller};
    try {
      checkpoint();
      (*job.task)(index);
    } catch (const Abandoned&) {
      break;
    } catch (...) {
      job.fail(index);
    }
  }
  worker = outer;
}

}  // namespace

void set_num_threads(int count) { thread_count = count; }
int num_threads() { return thread_count; }
void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void checkpoint() {
  if (worker.job == nullptr) {
    return;
  }
  if (worker.is_caller) {
    worker.job->poll();
  }
  if (worker.job->failed_at < worker.index) {
    throw Abandoned{};
  }
}

void parallel_for(Index count, double flops, const std::function<void(Index)>& task) {
  Job job;
  job.task = &task;
  job.count = count;
  job.failed_at = count;
  const auto worthwhile = static_cast<Index>(std::min(flops / kFlopsPerThread, 1e6));
  const Index threads = std::min({count, worthwhile, static_cast<Index>(num_threads())});
  std::vector<std::future<void>> helpers;
  for (Index started = 1; started < threads; ++started) {
    try {
      helpers.push_back(std::async(std::launch::async, [&job] { work(job, false); }));
    } catch (const std::system_error&) {
      break;  // Out of threads: those that run take the rest, with the same result.
    }
  }
  work(job, true);
  for (auto& helper : helpers) {
    while (helper.wait_for(kPollInterval) != std::future_status::ready) {
      job.poll();
    }
  }
  if (job.error) {
    std::rethrow_exception(job.error);
  }
}

void parallel_chunks(Index count, double flops_each, const std::function<void(Index, Index)>& task,
                     Index least) {
  const auto wanted = static_cast<Index>(kFlopsPerChunk / std::max(flops_each, 1e3));
  const Index size = padded(std::max(wanted, least));
  parallel_for(ceil_div(count, size), static_cast<double>(count) * flops_each,
               [&](Index chunk) { task(chunk * size, std::min(count, (chunk + 1) * size)); });
}

}  // namespace pata
