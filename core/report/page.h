// The HTML report, made of the page, style and scripts in this folder.
#pragma once

#include <string>
#include <string_view>

namespace shardc::report {

// `data` is the JSON that plan.js reads, and must hold no `<`. The page's security policy lets it
// run only its own script and style, and load nothing.
std::string Page(std::string_view data);

}  // namespace shardc::report
