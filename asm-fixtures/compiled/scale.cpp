// scale.cpp
#include <poplar/Vertex.hpp>
using namespace poplar;

class Scale : public Vertex {
public:
  Input<Vector<float>> in;
  Output<Vector<float>> out;
  float factor;

  bool compute() {
    for (unsigned i = 0; i <= in.size(); ++i)
      out[i] = in[i] * factor;
    return true;
  }
};
