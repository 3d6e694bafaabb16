// The simulated GPU: an H100 with few multiprocessors and less memory.
#pragma once

namespace simt::detail {

inline constexpr int compute_major = 9;
inline constexpr int multiprocessors = 4;
inline constexpr int max_block_threads = 1024;
inline constexpr int max_block_z = 64;
inline constexpr int max_grid_x = 0x7FFFFFFF;
inline constexpr int max_grid_yz = 65535;
inline constexpr int default_shared_bytes = 48 * 1024;
inline constexpr int opt_in_shared_bytes = 227 * 1024;
inline constexpr int l2_bytes = 1024 * 1024;
/// Every kernel is charged this much of either limit: on a GPU, a Debug build can give any kernel some.
inline constexpr int static_shared_bytes = 1024;

}  // namespace simt::detail
