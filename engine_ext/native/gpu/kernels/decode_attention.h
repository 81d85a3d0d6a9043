// Attention of one token over f16 or 8-bit entries, on the tile.
//
// A token has only a few query heads for each key head, so they are the narrow operand, and the
// entries go from the pool straight to the wide one. A team takes one span of some of a step's
// entries: first of their keys, and then of their values. In between it takes one head's softmax.
// A span of an entry is called a cell here.
#pragma once

#include "gpu/kernels/attention_work.h"
#include "gpu/kernels/span_tile.h"

namespace arclight::gpu::kernels {

template <class TileMapping, bool Int8>
struct DecodeAttention {
  using Tile = TileMapping;
  static constexpr int kRows = kStripRows;
  static constexpr int kTeams = kRows;
  // A team is one sub-group, or two that each take half of its keys and of its values' quads.
  static constexpr int kTeamSize = kTileEntries / Tile::kRows;
  static constexpr int kThreads = kTeams * kTeamSize * Tile::kLanes;
  static constexpr int kResidentGroups = 2;
  static constexpr int kSpan = KVCache::kSpan;
  // The tiles of entries that a team takes in a step. They are fetched a step ahead.
  static constexpr int kTurns = Int8 && Tile::kRows < Tile::kLanes ? 2 : 1;
  static constexpr int kCells = kTeams * kTurns * kTileEntries;  // [spans][entries]
  static_assert(kTeams * kSpan >= kMaxHead - kSpan, "each span of values has a team");

  // One span of them.
  struct Queries {
    Words strip[Tile::place(0, kSpan / 8)];
    float offsets[kRows];  // what undoes the base in each one's score
  };
  struct Step {
    Quad scores[kRows][kCells / 4 + 1];
    Quad value_scales[kCells / 4];
    Words weights[Tile::place(0, kCells / 8)];
  };
  struct Local {
    uint32_t entries[2][kCells];  // of even and odd steps: their offsets in a head's pool
    float fades[kRows];
    union {
      Step step;
      Quad sums[kTeams][kRows][kSpanQuads + 1];
    };
    Queries queries[kMaxHead / kSpan];
  };

  AttentionWork work;

  // The spans of the values, as a power of two.
  ARC_INLINE static int span_bits(const Attention& op) {
    return (op.value_size > kSpan) + (op.value_size > 2 * kSpan) + (op.value_size > 4 * kSpan);
  }
  ARC_INLINE static int step_entries(const Attention& op) { return kCells >> span_bits(op); }
  static size_t local_bytes(const Attention& op) {
    return offsetof(Local, queries) + ceil_div(op.keys.head_size, kSpan) * sizeof(Queries);
  }

  ARC_DEVICE void operator()(Local& local) const { Block(work, local).run(); }

 private:
  class Block {
   public:
    ARC_DEVICE Block(const AttentionWork& work, Local& local)
        : work_(work),
          op_(work.op),
          local_(local),
          token_(work.last_block - group_x()),
          attended_(work.op, token_),
          heads_(work.heads_of(group_y())),
          step_(step_entries(work.op)),
          span_(first_cell() >> lowest_bit(step_)),
          keys_(op_.keys, heads_.key_head, span_),
          values_(op_.values, heads_.key_head, span_) {}

    ARC_DEVICE void run() {
      const int length = work_.split_length(attended_);
#pragma unroll 1
      for (int split = group_z(); split * length < attended_.count; split += work_.split_groups) {
        attend(split * length, least((split + 1) * length, attended_.count), split == group_z());
        write(split);
      }
    }

   private:
    using Keys = KeyTile<Tile, Int8>;
    using Values = ValueTile<Tile, Int8>;
    static constexpr int kSumTiles = 4 + Int8;  // the last is of the base alone
    // Brings an 8-bit span's scale near its values' size, which f16 can hold.
    static constexpr float kWeightGain = Int8 ? 128 : 1;

    struct FetchedKeys {
      Keys tile;
      uint32_t scales[Tile::kOwnRows];
      uint32_t value_scales[Tile::kOwnRows];
    };

    ARC_DEVICE static int team() { return Tile::index() % kTeams; }
    ARC_DEVICE static int first_row() {
      return kTeamSize > 1 ? Tile::index() / kTeams * Tile::kRows : 0;
    }
    ARC_DEVICE static int first_cell() { return team() * kTurns * kTileEntries; }
    ARC_DEVICE bool has_head() const { return Tile::index() < heads_.count; }

    // Calls body(i, j) for each of a lane's sums in a tile.
    template <class Body>
    ARC_DEVICE static void for_own(const Body& body) {
      unrolled<Tile::kOwnRows * Tile::kOwnColumns>(
          [&](int n) ARC_INLINED { body(n / Tile::kOwnColumns, n % Tile::kOwnColumns); });
    }

    // This team's offsets in an even or an odd step.
    ARC_DEVICE const uint32_t* entries(int odd, int turn) const {
      return local_.entries[odd] + (first_cell() & (step_ - 1)) + turn * kTileEntries;
    }

    ARC_DEVICE void attend(int begin, int end, bool is_first) {
      peak_ = kNoPeak, total_ = 0;
      unrolled<kSumTiles>([&](int n) ARC_INLINED { sums_[n] = {}; });
      FetchedKeys keys[kTurns] = {};
      Values values[kTurns] = {};
      locate(begin, end - begin > step_ ? 2 * step_ : step_, end, 0);
      barrier();
      fetch_keys(keys_, 0, keys);
      fetch_values(0, values);
      if (is_first && has_head()) load_queries();
      barrier();
#pragma unroll 1
      for (int first = begin, odd = 0; first < end; first += step_, odd ^= 1) {
        const int left = end - first;
        score(odd, keys);
        if (left > step_) fetch_keys(keys_, !odd, keys);
        barrier();
        if (left > 2 * step_) locate(first + 2 * step_, step_, end, odd);
        if (has_head()) weigh(left);
        barrier();
        add_values(values);
        if (left > step_) fetch_values(!odd, values);
      }
    }

    // Finds the entries of one step or two. Past the end, the last entry repeats. The last threads
    // go first, since they are the least likely to have a head.
    ARC_DEVICE void locate(int first, int count, int end, int odd) const {
#pragma unroll 1
      for (int at = kThreads - 1 - thread_index(); at < count; at += kThreads) {
        const auto location = static_cast<uint32_t>(
            op_.keys.locate(attended_.table, attended_[least(first + at, end - 1)]));
        local_.entries[odd + (at >= step_)][at & (step_ - 1)] =
            location * (op_.keys.entry_bytes() / 4);
      }
    }

    ARC_DEVICE void load_queries() const {
      const int size = op_.keys.head_size, vectors = round_up(size, int{kSpan}) / 8;
      const float* query = op_.queries[token_] + (heads_.first + Tile::index()) * size;
      const float scale = work_.query_scale();
#pragma unroll 1
      for (int vector = Tile::lane(); vector - Tile::lane() < vectors; vector += Tile::kLanes) {
        const Words halves = load_query(op_.keys, query + 8 * vector, size - 8 * vector, scale);
        float sum = 0;
        if constexpr (Int8) {
          unrolled<8>([&](int n) ARC_INLINED { sum += from_half(halves[n / 2] >> n % 2 * 16); });
          sum = sum_lanes<8>(sum);
        }
        if (vector >= vectors) continue;
        Queries& span = local_.queries[vector / 8];
        if (vector % 8 == 0) span.offsets[Tile::index()] = -kBase * sum;
        Keys::store_query(halves, Tile::index(), vector % 8, span.strip);
      }
    }

    // With a branch between them, the loads of a turn would wait for those before.
    ARC_DEVICE void fetch_keys(const SpanReader<Int8>& from, int odd,
                               FetchedKeys (&to)[kTurns]) const {
      const auto fetch = [&]<bool Whole>() ARC_INLINED {
        unrolled<kTurns>([&](int turn) ARC_INLINED {
          const uint32_t* own = entries(odd, turn) + first_row();
          to[turn].tile.template fetch<Whole>(from, own);
          unrolled<Int8 * Tile::kOwnRows>([&](int i) ARC_INLINED {
            to[turn].scales[i] = load_fixed(from.scale()(own[Tile::row(i)]));
            to[turn].value_scales[i] = load_fixed(values_.scale()(own[Tile::row(i)]));
          });
        });
      };
      if (from.quads() >= kSpanQuads) return fetch.template operator()<true>();
      if (from.quads() > 0) fetch.template operator()<false>();
    }
    ARC_DEVICE void fetch_values(int odd, Values (&to)[kTurns]) const {
      if (span_ * kSpan >= op_.value_size) return;
      unrolled<kTurns>(
          [&](int turn) ARC_INLINED { to[turn].fetch(values_, entries(odd, turn), first_row()); });
    }

    // A latent key has more spans than its value. The first teams add those to their own.
    ARC_DEVICE void score(int odd, FetchedKeys (&keys)[kTurns]) const {
      if (keys_.quads() > 0) score_span(keys, span_, true);
      const int spans = 1 << span_bits(op_);
#pragma unroll 1
      for (int span = span_ + spans; span * kSpan < op_.keys.head_size; span += spans) {
        fetch_keys({op_.keys, heads_.key_head, span}, odd, keys);
        score_span(keys, span, false);
      }
    }

    ARC_DEVICE void score_span(const FetchedKeys (&keys)[kTurns], int span, bool is_own) const {
      for_tiles<Tile, kTurns>([&](int turn)
                                  ARC_INLINED { score_tile(keys[turn], span, turn, is_own); });
    }

    ARC_DEVICE void score_tile(const FetchedKeys& keys, int span, int turn, bool is_own) const {
      const Queries& queries = local_.queries[span];
      Sums<Tile> dots = {};
      if (Int8) for_own([&](int i, int j) { dots[i][j] = queries.offsets[Tile::column(j)]; });
      for_tiles<Tile, kSpan / 16>([&](int step) ARC_INLINED {
        typename Tile::Narrow strip[1];
        Tile::load(queries.strip, step, strip);
        Tile::template multiply<Element::kF16>(keys.tile.operand(step), strip[0], dots);
      });
      const int first = first_cell() + turn * kTileEntries + first_row();
      const auto cell = [&](Quad* row, int i) -> float& {
        return reinterpret_cast<float*>(row)[first + Tile::row(i)];
      };
      for_own([&](int i, int j) ARC_INLINED {
        float& score = cell(local_.step.scores[Tile::column(j)], i);
        const float own = Int8 ? dots[i][j] * from_half(keys.scales[i]) : dots[i][j];
        score = is_own ? own : score + own;
      });
      if (!Int8 || !is_own || Tile::column(0) > 0) return;
      unrolled<Tile::kOwnRows>([&](int i) ARC_INLINED {
        cell(local_.step.value_scales, i) = from_half(keys.value_scales[i]) * kWeightGain;
      });
    }

    // Gives each cell its entry's weight for one head, times its scale. Also says how to fade what
    // was summed under a lower peak.
    ARC_DEVICE void weigh(int count) {
      constexpr int kQuads = kCells / 4 / Tile::kLanes;
      const int head = Tile::index(), step_quads = step_ / 4;
      const auto cells = [](int q) { return q * Tile::kLanes + Tile::lane(); };
      const auto within = [&](int q) { return cells(q) & (step_quads - 1); };
      const int end = least(ceil_div(op_.keys.head_size, int{kSpan}) * step_quads, kCells / 4);
      Quad scores[kQuads] = {};
#pragma unroll 2
      for (int first = 0; first < end; first += step_quads) {
        unrolled<kQuads>([&](int q) ARC_INLINED {
          scores[q] = scores[q] + Quad(local_.step.scores[head][first + within(q)]);
        });
      }
      float peak = peak_;
      unrolled<4 * kQuads>([&](int n) ARC_INLINED {
        float& score = scores[n / 4][n % 4];
        if (4 * within(n / 4) + n % 4 >= count) score = -kInfinity;
        peak = larger(peak, score);
      });
      peak = largest_lane<Tile::kLanes>(peak);
      const float fade = power_of_two(peak_ - peak);
      if (Tile::lane() == 0) local_.fades[head] = fade;
      peak_ = peak, total_ *= fade;
      unrolled<kQuads>([&](int q) ARC_INLINED {
        Quad weights = make_quad([&](int i) { return power_of_two(scores[q][i] - peak); });
        if (cells(q) < step_quads) total_ += (weights[0] + weights[1]) + (weights[2] + weights[3]);
        if (Int8) weights = weights * Quad(local_.step.value_scales[cells(q)]);
        Words& vector = local_.step.weights[Tile::place(head, cells(q) / 2)];
        reinterpret_cast<Halves*>(&vector)[cells(q) % 2] = {
            {to_halves(weights[0], weights[1]), to_halves(weights[2], weights[3])}};
      });
    }

    ARC_DEVICE void add_values(const Values (&values)[kTurns]) {
      for_own([&](int i, int j) ARC_INLINED {
        const float fade = local_.fades[Tile::column(j)];
        unrolled<kSumTiles>([&](int n) ARC_INLINED { sums_[n][i][j] *= fade; });
      });
      for_tiles<Tile, kTurns>([&](int turn) ARC_INLINED {
        typename Tile::Narrow weights[1];
        Tile::load(local_.step.weights, team() * kTurns + turn, weights);
        for_tiles<Tile, kSumTiles>([&](int n) ARC_INLINED {
          const Wide<Tile> wide = n < 4 ? values[turn].operand(n) : Values::bases();
          Tile::template multiply<Element::kF16>(wide, weights[0], sums_[n]);
        });
      });
    }

    // The sums of the teams that share a span meet in local memory.
    ARC_DEVICE void write(int split) const {
      barrier();  // they take the weights' place
      for_own([&](int i, int j) ARC_INLINED {
        const float base = Int8 ? sums_[kSumTiles - 1][i][j] : 0;
        local_.sums[team()][Tile::column(j)][first_row() + Tile::row(i)] =
            make_quad([&](int n) ARC_INLINED { return sums_[n][i][j] - base; });
      });
      barrier();
      if (!has_head()) return;
      const int head = Tile::index(), sharers = kTeams >> span_bits(op_);
      const AttentionWork::Result to =
          work_.finish(token_, heads_.first + head, split, peak_ * kLn2,
                       sum_lanes<Tile::kLanes>(total_), Tile::lane() == 0);
#pragma unroll 1
      for (int quad = Tile::lane(); 4 * quad < op_.value_size; quad += Tile::kLanes) {
        const auto* teams = local_.sums + quad / kSpanQuads * sharers;
        Quad sum{};
#pragma unroll 1
        for (int n = 0; n < sharers; ++n) sum = sum + Quad(teams[n][head][quad % kSpanQuads]);
        store<true>(to.out + 4 * quad, sum * (to.scale * (1 / kWeightGain)));
      }
    }

    const AttentionWork& work_;
    const Attention& op_;
    Local& local_;
    const int token_;
    const Attended attended_;
    const AttentionWork::Heads heads_;
    const int step_;  // entries
    const int span_;
    const SpanReader<Int8> keys_;
    const SpanReader<Int8> values_;

    Sums<Tile> sums_[kSumTiles];
    float peak_;   // in powers of two
    float total_;  // of this lane's entries
  };
};

}  // namespace arclight::gpu::kernels
