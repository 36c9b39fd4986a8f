#pragma once

#include <ebb/diagnostics.hpp>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace ebb::test {

/// Records diagnostics while it lives.
class DiagnosticsLog {
public:
    DiagnosticsLog()
        : previous_(set_diagnostics_handler([this](const Diagnostic& diagnostic) {
              const std::lock_guard lock(mutex_);
              codes_.push_back(diagnostic.code);
              text_.append(diagnostic.message).append("\n");
          })) {}
    ~DiagnosticsLog() { set_diagnostics_handler(previous_); }

    [[nodiscard]] int count(ErrorCode code) const { return static_cast<int>(std::ranges::count(codes_, code)); }
    [[nodiscard]] int size() const { return static_cast<int>(codes_.size()); }
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::mutex mutex_;
    std::vector<ErrorCode> codes_;
    std::string text_;
    DiagnosticsHandler previous_;
};

}  // namespace ebb::test
