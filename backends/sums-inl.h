// Sums that stay accurate however long, large or small. Included as formulas-inl.h is.

/// The most terms to add one after another. In f32 that loses about one part in 10^5 at worst.
inline constexpr int64_t kLongestRun = 1024;

/// Combines any number of values in a fixed order, and never a small one with a far larger total.
template <class V, class Fold>
class Cascade {
 public:
  TULLE_PORTABLE explicit Cascade(V identity)
      : identity_(identity), run_(identity), runs_(identity), rest_(identity) {}

  TULLE_PORTABLE void add(V value) {
    run_ = Fold::combine(run_, value);
    if (++count_ % kRun != 0) return;
    runs_ = Fold::combine(runs_, run_);
    run_ = identity_;
    if (count_ % (kRun * kRun) != 0) return;
    rest_ = Fold::combine(rest_, runs_);
    runs_ = identity_;
  }

  TULLE_PORTABLE V result() const {
    return count_ < kRun ? run_ : Fold::combine(rest_, Fold::combine(runs_, run_));
  }

 private:
  static constexpr uint64_t kRun = 128;

  V identity_;
  V run_;
  V runs_;
  V rest_;
  uint64_t count_ = 0;
};

/// A power of two that brings values into the range where their squares neither overflow nor
/// vanish, given the plain sum of those. It is 1 if they are there already. T is float or double.
template <class T, class V>
TULLE_PORTABLE V unit_for(V squares) {
  constexpr bool kWide = sizeof(T) == 8;
  constexpr double kUp = kWide ? 0x1p600 : 0x1p90;
  return where(squares < (kWide ? 0x1p-600 : 0x1p-80), kUp,
               where(squares < (kWide ? 0x1p900 : 0x1p100), 1, 1 / kUp));
}

/// x - largest, for softmax and its kin. An infinite largest takes all the weight.
TULLE_FORMULA V below(V x, V largest) { return where(x == largest, 0, x - largest); }

/// The same shift for a row that is all -inf, which has no weight to share.
TULLE_FORMULA V shift_for(V largest) {
  return where(largest == -std::numeric_limits<double>::infinity(), 0, largest);
}
