// What it takes to run under ThreadSanitizer beside libraries that were built without it.
#include "absl/base/config.h"
#include "absl/synchronization/mutex.h"

#ifdef ABSL_HAVE_THREAD_SANITIZER

// The prebuilt Abseil has this inline and empty, but its header then expects it in the library.
void absl::Mutex::Dtor() {}

// The sanitizer sees those libraries' calls of memcpy and free, but not the locks around them.
extern "C" const char* __tsan_default_options() { return "ignore_noninstrumented_modules=1"; }

#endif
