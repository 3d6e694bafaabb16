// The graph that a stream is being captured into.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <set>
#include <vector>
#include <warpfold/core/config.hpp>
#include <warpfold/runtime/driver.hpp>
#include <warpfold/runtime/error.hpp>

namespace warpfold::runtime {

class capture {
 public:
  /// `stream` is being captured.
  WARPFOLD_COLD explicit capture(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaGraphNode_t* nodes = nullptr;
    const cudaGraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    check(get_info(stream, &status, &id_, &graph_, &nodes, &edges, &count), "looking at a capture");
    if (status != cudaStreamCaptureStatusActive) throw cuda_error(cudaErrorStreamCaptureInvalidated, "the capture");
    last_nodes_.assign(nodes, nodes + count);
  }

  [[nodiscard]] unique_id id() const { return id_; }

  /// The node that the stream's next one will follow; null if there are several, or none.
  [[nodiscard]] cudaGraphNode_t last_node() const { return last_nodes_.size() == 1 ? last_nodes_[0] : nullptr; }

  /// Whether the stream's next node will run after `earlier`.
  WARPFOLD_COLD [[nodiscard]] bool follows(cudaGraphNode_t earlier) const {
    std::vector<cudaGraphNode_t> queue = last_nodes_;
    std::set<cudaGraphNode_t> seen;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (queue[i] == earlier) return true;
      if (seen.insert(queue[i]).second) append_dependencies(queue[i], queue);
    }
    return false;
  }

  /// Keeps a copy of `token` until the graph, and every clone, parent and executable made from it, is gone.
  WARPFOLD_COLD void keep(const std::shared_ptr<void>& token) const {
    const char* const action = "giving memory to a graph";
    auto copy = std::make_unique<std::shared_ptr<void>>(token);
    const auto drop = [](void* kept) { delete static_cast<std::shared_ptr<void>*>(kept); };
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, copy.get(), drop, 1, cudaUserObjectNoDestructorSync), action);
    static_cast<void>(copy.release());  // NOLINT(bugprone-unused-return-value): `object` owns it now.
    const cudaError_t retained = cudaGraphRetainUserObject(graph_, object, 1, cudaGraphUserObjectMove);
    if (retained != cudaSuccess) static_cast<void>(cudaUserObjectRelease(object, 1));
    check(retained, action);
  }

 private:
  // The forms without edge data refuse a graph that has a dependent launch.
#if CUDART_VERSION >= 13000
  static constexpr auto get_info = cudaStreamGetCaptureInfo;
  static constexpr auto get_dependencies = cudaGraphNodeGetDependencies;
#else
  static constexpr auto get_info = cudaStreamGetCaptureInfo_v3;
  static constexpr auto get_dependencies = cudaGraphNodeGetDependencies_v2;
#endif

  WARPFOLD_COLD static void append_dependencies(cudaGraphNode_t node, std::vector<cudaGraphNode_t>& nodes) {
    const char* const action = "looking at a graph's edges";
    std::size_t count = 0;
    check(get_dependencies(node, nullptr, nullptr, &count), action);
    if (count == 0) return;
    std::vector<cudaGraphEdgeData> edges(count);
    nodes.resize(nodes.size() + count);
    check(get_dependencies(node, &nodes[nodes.size() - count], edges.data(), &count), action);
  }

  unique_id id_ = no_id;
  cudaGraph_t graph_ = nullptr;
  std::vector<cudaGraphNode_t> last_nodes_;
};

}  // namespace warpfold::runtime
