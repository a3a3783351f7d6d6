// Boxes and regions.

#include "ndloom/detection.h"

#include "adapter.h"
#include "module.h"

namespace ndloom::python {

void bind_detection(nb::module_& module) {
  using namespace nb::literals;
  define(module, "box_iou", box_iou, "a"_a, "b"_a,
         "The area that each box of `a` shares with each of `b`, over the area that both cover.\n\n"
         "A box is (left, top, right, bottom) along the last axis.");
  define(module, "suppress_overlaps", suppress_overlaps, "boxes"_a, "threshold"_a,
         "groups"_a = nb::none(),
         "The positions of the boxes that survive non-maximum suppression.\n\n"
         "They are in order of preference. A survivor removes each later one of its own group "
         "whose `box_iou` with it is above `threshold`.");
  define(module, "match_greedily", match_greedily, "scores"_a, "threshold"_a,
         "limit"_a = nb::none(),
         "Each row's column, or -1: at most `limit` pairs, from the greatest score down to "
         "`threshold`.");
  define(module, "roi_max_pool", roi_max_pool, "x"_a, "regions"_a, "size"_a, "scale"_a = 1.0,
         "The greatest of each of `size` cells of each region, which is rounded to whole "
         "pixels.\n\n"
         "A region is the number of its image and then a box, which is multiplied by `scale`.");
  define(module, "roi_align", roi_align, "x"_a, "regions"_a, "size"_a, "scale"_a = 1.0,
         "samples"_a = nb::none(), "aligned"_a = true,
         "Like `roi_max_pool`, but the mean of `samples` by `samples` bilinear readings in each "
         "cell.\n\n"
         "By default there is about one for each pixel. If `aligned`, pixels' centres lie at "
         "halves.");
}

}  // namespace ndloom::python
