"""The NetworkX backend. Every ``import networkx`` loads this file, so it imports nothing."""

PREDICTORS = [
    "adamic_adar_index",
    "cn_soundarajan_hopcroft",
    "common_neighbor_centrality",
    "jaccard_coefficient",
    "preferential_attachment",
    "ra_index_soundarajan_hopcroft",
    "resource_allocation_index",
    "within_inter_cluster",
]
CLUSTERING = ["average_clustering", "clustering", "transitivity", "triangles"]


def backend_info() -> dict[str, object]:
    return {
        "backend_name": "fastlp",
        "project": "fastlp",
        "package": "fastlp",
        "short_summary": "Fast, parallel link prediction and clustering.",
        "functions": {name: {} for name in [*PREDICTORS, *CLUSTERING]},
    }
