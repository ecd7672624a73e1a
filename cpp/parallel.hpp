// Plain threads that live for one call: OpenMP hangs in forked children and clashes with
// the copy that PyTorch ships.
#pragma once

#include <functional>

#include "types.hpp"

namespace pata {

void set_num_threads(int count);
int num_threads();

// `check` runs about every 50 ms on the thread that called into the core, and throws to abort.
void set_interrupt_check(void (*check)());

// Lets a long task be interrupted, or abandoned because another has failed.
void checkpoint();

// Runs task(0) .. task(count - 1). `flops`, a rough total, keeps small jobs on one thread.
// If tasks fail, the error of the lowest index is rethrown.
void parallel_for(Index count, double flops, const std::function<void(Index)>& task);

// Runs task(begin, end) over chunks of whole panels, and of at least `least` points. Their size
// depends on the work alone.
void parallel_chunks(Index count, double flops_each, const std::function<void(Index, Index)>& task,
                     Index least = 1);

}  // namespace pata
