#include "here.h"

namespace shapes
{
namespace
{
struct Pen
{
  __attribute__ ((always_inline)) void
  stroke ()
  {
    HERE ("stroke");
  }
};
}

template <typename T> struct Circle
{
  NOINLINE void
  draw (int)
  {
    Pen ().stroke ();
  }

  NOINLINE void
  draw (double)
  {
    HERE ("overload");
  }
};
}

int
main (int argc, char **argv)
{
  shapes::Circle<float> ().draw (argc);
  shapes::Circle<float> ().draw (argc * 0.5);
  [] () NOINLINE { HERE ("lambda"); }();
  [] () { HERE ("inlined-lambda"); }();
}
