// Transfers on SimGrid as a plain max-min network, driven by callbacks rather than actors.
// Usage: simgrid-flows platform.xml flows.csv; prints each flow's finish, in the order of the file.

#include <algorithm>
#include <cstdio>
#include <simgrid/s4u.hpp>
#include <unordered_map>
#include <vector>

namespace sg = simgrid::s4u;

struct Flow {
  sg::Host *source, *destination;
  double bytes, sends_from_s, finish_s;
  sg::CommPtr transfer;
};

int main(int argc, char** argv) {
  sg::Engine engine(&argc, argv);
  engine.load_platform(argv[1]);
  engine.seal_platform();

  // SimGrid weights a flow's share by its latency, whatever the options. So flows begin later instead, on links
  // that have none.
  std::vector<Flow> flows;
  FILE* file = std::fopen(argv[2], "r");
  xbt_assert(file != nullptr && std::fscanf(file, "%*s ") == 0, "cannot read %s", argv[2]);
  char source[64], destination[64];
  for (double start_s, bytes; std::fscanf(file, " %lf,%63[^,],%63[^,],%lf", &start_s, source, destination, &bytes) == 4;) {
    Flow flow{engine.host_by_name(source), engine.host_by_name(destination), bytes};
    std::vector<sg::Link*> links;
    double latency_s = 0;
    flow.source->route_to(flow.destination, links, &latency_s);
    flow.sends_from_s = start_s + latency_s;
    flows.push_back(flow);
  }
  for (sg::Link* link : engine.get_all_links()) link->set_latency(0);
  std::vector<Flow*> in_time;
  for (Flow& flow : flows) in_time.push_back(&flow);
  std::stable_sort(in_time.begin(), in_time.end(), [](Flow* a, Flow* b) { return a->sends_from_s < b->sends_from_s; });

  std::unordered_map<const sg::Activity*, Flow*> under_way;
  // An activity must outlive its own callback.
  std::vector<sg::CommPtr> ended;
  sg::Activity::on_completion_cb([&](const sg::Activity& activity) {
    auto entry = under_way.extract(&activity);
    if (entry.empty()) return;
    entry.mapped()->finish_s = sg::Engine::get_clock();
    ended.push_back(std::move(entry.mapped()->transfer));
  });
  for (Flow* flow : in_time) {
    // It returns early if a transfer ends less than 1e-5 s before that time.
    while (flow->sends_from_s > sg::Engine::get_clock() + 1e-10) engine.run_until(flow->sends_from_s);
    ended.clear();
    flow->transfer = sg::Comm::sendto_async(flow->source, flow->destination, flow->bytes);
    under_way[flow->transfer.get()] = flow;
  }
  engine.run();
  for (const Flow& flow : flows) std::printf("%.17g\n", flow.finish_s);
}
