// SHA-256, of bytes that come in pieces.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace shardc {

class Sha256 {
 public:
  Sha256();
  ~Sha256();

  Sha256& Add(std::string_view bytes);
  // The 32 bytes of the hash. Nothing may be added after it.
  std::string Finish();

 private:
  const std::unique_ptr<SHA256state_st> state_;
};

}  // namespace shardc
