#include "core/base/sha256.h"

// The EVP functions that OpenSSL prefers first read its settings and set up all of its algorithms,
// which takes longer than a small compile. These run the same code, and cannot fail.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <memory>
#include <string>
#include <string_view>

namespace shardc {

Sha256::Sha256() : state_(std::make_unique<SHA256_CTX>()) { SHA256_Init(state_.get()); }

Sha256::~Sha256() = default;

Sha256& Sha256::Add(std::string_view bytes) {
  SHA256_Update(state_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Sha256::Finish() {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(hash.data()), state_.get());
  return hash;
}

}  // namespace shardc
