#pragma once

#include "content/config.hpp"

#include <ebb/pack.hpp>

namespace ebb::detail {

/// Scans a loose folder, given by its canonical path, and reports the warnings.
ContentSurvey survey_folder(const std::filesystem::path& root, const ContentConfig& config, const PackOptions& options);

}  // namespace ebb::detail
