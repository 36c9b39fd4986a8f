#pragma once

#include <ebb/scanner.hpp>

namespace ebb::detail {

/// glTF as JSON or as GLB, whichever the file holds.
Result<References> scan_gltf(ScanFile& file);
Result<References> scan_tiled_xml(ScanFile& file);
Result<References> scan_tiled_json(ScanFile& file);
/// A JSON file that has no references, and cannot be malformed, unless it says that it is Tiled's.
Result<References> scan_any_json(ScanFile& file);
Result<References> scan_tiled_world(ScanFile& file);
Result<References> scan_obj(ScanFile& file);
Result<References> scan_mtl(ScanFile& file);

}  // namespace ebb::detail
