#include "core/base/tls_files.h"

#include <gtest/gtest.h>
#include <openssl/crypto.h>

#include <cstdlib>

namespace shardc {
namespace {

// False once OpenSSL has cleaned up.
bool OpenSslWorks() { return OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, nullptr) == 1; }

// Exit handlers run in reverse order, so ours runs after any that OpenSSL registers.
[[noreturn]] void UseOpenSslAndExit() {
  std::atexit([] { std::_Exit(OpenSslWorks() ? 0 : 1); });
  if (!ReadTlsFiles({}).ok() || !OpenSslWorks()) std::_Exit(2);
  std::exit(3);
}

TEST(TlsFilesDeathTest, OpenSslStaysUsableForThreadsThatOutliveMain) {
  EXPECT_EXIT(UseOpenSslAndExit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace shardc
