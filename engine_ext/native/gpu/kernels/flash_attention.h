// Flash attention of a prompt over f16 or 8-bit entries, on the tile.
//
// A row is one query head of one token, and a sub-group keeps a tile of rows in registers, with
// their running softmax and their sums. The work-group brings the keys and values of a step into
// local memory once, as f16, for all its rows. Where a lane cannot hold a whole head, several
// sub-groups take a slice of the head each and add up the scores.
//
// A head of `kMaxHead` is latent attention's. Its values are the start of its keys, and are brought
// in only once. The first two slices each take half of the rest.
#pragma once

#include "gpu/kernels/attention_work.h"
#include "matrix.h"  // of sycl/ or of cuda/

namespace arclight::gpu::kernels {

// `Head` is at least the size of a head.
template <class Tile, int Head>
struct FlashShape {
  // A lane holds its part of a slice's queries and sums, in well under half of its registers.
  // With 8 lanes, addresses take many more of them.
  static constexpr int kMaxSlice = Tile::kRows < Tile::kLanes ? 256
                                   : Tile::kLanes == 8        ? 32
                                                              : Tile::kRegisters / 4;
  static constexpr bool kIsLatent = Head == kMaxHead;
  static constexpr int kValues = kIsLatent ? Head - KVCache::kSpan : Head;
  static constexpr int kSlice = std::min(kValues, kMaxSlice);
  static constexpr int kSlices = kValues / kSlice;
  static constexpr int kRowTiles = 256 / Tile::kLanes / kSlices;
  static constexpr int kRows = kRowTiles * Tile::kRows;
  static constexpr int kSubGroups = kRowTiles * kSlices;
  static constexpr int kThreads = kSubGroups * Tile::kLanes;
  // Of a step. A thread has at most 8 quads of them on their way.
  static constexpr int kKeys =
      std::clamp(std::min(kMaxSlice * 64, 32 * kThreads) / Head, 16, std::min(kMaxSlice / 2, 64));
};

template <class TileMapping, int Head>
struct FlashAttention : FlashShape<TileMapping, Head> {
  using Tile = TileMapping;
  using Shape = FlashShape<Tile, Head>;
  using Shape::kIsLatent, Shape::kKeys, Shape::kSlice, Shape::kSlices, Shape::kSubGroups,
      Shape::kThreads, Shape::kValues;
  static constexpr int kStrips = kKeys / kStripRows;
  static constexpr int kStripVectors = Tile::place(0, Head / 8);
  static constexpr int kSpanVectors = KVCache::kSpan / 8;
  static constexpr int kScoreQuads = kStrips * Tile::kOwnColumns / 4;  // of a row, in a lane
  static_assert(kKeys % 16 == 0 && kKeys <= kThreads);

  using Strips = Words[kStrips][kStripVectors];
  struct Step {
    Strips entries[2];  // the keys and the values; or a latent head's, of even and odd steps
    Quad scores[kSlices > 1 ? kSubGroups : 1][Tile::kOwnRows][kScoreQuads][Tile::kLanes];
  };
  struct Local {
    union {
      Words queries[kSubGroups][Tile::kRows][kSpanVectors + 1];  // a span, on its way in
      Step step;
    };
    uint32_t offsets[2][kKeys];  // of even and odd steps' entries in a head's pool, in words
  };

  AttentionWork work;

  ARC_DEVICE void operator()(Local& local) const { Block(work, local).run(); }

 private:
  // A step's keys or values, from when their loads are issued until they are stored as f16.
  // Sixteen threads take an entry, each a quad of every span. Past the head's end its last quad
  // repeats, and meets only zeros.
  class InFlight {
   public:
    ARC_DEVICE void fetch(const KVCache& cache, int head, const uint32_t (&offsets)[kKeys]) {
      const auto* first = reinterpret_cast<const uint32_t*>(cache.at(head, 0));
      const int quads = cache.head_size / 4;
      const auto quad = [&](int span) { return least<int>(span * kSpanQuads + part(), quads - 1); };
      if (cache.is_int8()) {
        unrolled<kPasses>([&](int pass) ARC_INLINED {
          const uint32_t offset = offsets[key(pass)];
          unrolled<kSpans>([&](int span) ARC_INLINED {
            auto& [codes, scales] = stored_[pass][span].pairs;
            codes = load_fixed(first + (offset + quad(span)));
            const int word = span < 4 ? span / 2 : least(span / 2, (quads - 1) / (2 * kSpanQuads));
            if (span % 2 == 0) scales = load_fixed(first + (offset + quads + word));
          });
        });
      } else {
        for_quads([&](int pass, int span) ARC_INLINED {
          const uint64_t four = load_fixed(
              reinterpret_cast<const uint64_t*>(first + (offsets[key(pass)] + 2 * quad(span))));
          stored_[pass][span] = {{static_cast<uint32_t>(four), static_cast<uint32_t>(four >> 32)}};
        });
      }
    }

    ARC_DEVICE void store(const KVCache& cache, Strips& to) const {
      const auto place = [&](int pass, int span) -> Halves& {
        const unsigned quad = span * kSpanQuads + part();
        Words& vector = to[key(pass) / kStripRows][Tile::place(key(pass) % kStripRows, quad / 2)];
        return reinterpret_cast<Halves*>(&vector)[quad % 2];
      };
      if (cache.is_int8()) {
        for_quads([&](int pass, int span) ARC_INLINED {
          const bool has_scale = 2 * span <= kSpans || span * KVCache::kSpan < cache.head_size;
          const uint32_t scale = stored_[pass][span & -2].pairs[1] >> 16 * (span % 2);
          Halves four;
          scale_to_halves(stored_[pass][span].pairs[0] ^ 0x80808080u, 128,
                          has_scale ? scale & 0xFFFF : 0, four.pairs);
          place(pass, span) = four;
        });
      } else {
        for_quads([&](int pass, int span) ARC_INLINED { place(pass, span) = stored_[pass][span]; });
      }
    }

   private:
    static constexpr int kAtOnce = kThreads / kSpanQuads;
    static constexpr int kPasses = kKeys / kAtOnce;
    static constexpr int kSpans = Head / KVCache::kSpan;

    ARC_DEVICE static unsigned part() { return thread_index() & (kSpanQuads - 1); }
    ARC_DEVICE static unsigned key(int pass) {
      return pass * kAtOnce + (thread_index() & (kThreads - 1)) / kSpanQuads;
    }
    template <class Body>
    ARC_DEVICE static void for_quads(const Body& body) {
      unrolled<kPasses * kSpans>([&](int n) ARC_INLINED { body(n / kSpans, n % kSpans); });
    }

    Halves stored_[kPasses][kSpans] = {};
  };

  class Block {
   public:
    ARC_DEVICE Block(const AttentionWork& work, Local& local)
        : work_(work),
          op_(work.op),
          local_(local),
          // The last tokens have the most to do, so they start first.
          first_token_((work.last_block - group_x()) * work.block_tokens),
          attended_(work.attended(first_token_)),
          heads_(work.heads_of(group_y())),
          tokens_(least(work.block_tokens, work.tokens - first_token_)),
          common_begin_(begin_of(tokens_ - 1)),
          common_end_(end_of(0)) {}

    ARC_DEVICE void run() {
      const int length = work_.split_length(attended_), begin = group_z() * length;
      if (begin >= attended_.count) return;
      const Place place = locate(begin);
      load_queries();
      attend(begin, least(begin + length, attended_.count), place);
      write();
    }

   private:
    using Scores = Sums<Tile>[kStrips];
    struct Place {
      int block, entry;
    };

    ARC_DEVICE static int slice() { return Tile::index() % kSlices; }
    ARC_DEVICE static int first_of_rest() { return kValues + slice() % 2 * 32; }
    ARC_DEVICE static int first_row() { return Tile::index() / kSlices * Tile::kRows; }
    ARC_DEVICE bool is_real(int row) const { return row < tokens_ * heads_.count; }
    ARC_DEVICE int token_of(int row) const { return row / heads_.count; }
    ARC_DEVICE int head_of(int row) const { return heads_.first + row % heads_.count; }

    // Among the block's entries, those that one of its tokens sees.
    ARC_DEVICE int begin_of(int own) const {
      return op_.begin_of(op_.tokens[first_token_ + own]) - attended_.tail;
    }
    ARC_DEVICE int end_of(int own) const {
      return op_.end_of(op_.tokens[first_token_ + own]) - attended_.tail;
    }

    // Where this thread's entry of the step from `first` lies. Past the end, the last one repeats.
    ARC_DEVICE Place locate(int first) const {
      if (thread_index() >= kKeys) return {};
      const int entry = attended_[least(first + thread_index(), attended_.count - 1)];
      return {op_.keys.block_of(attended_.table, entry), entry};
    }
    ARC_DEVICE void post(int odd, Place place) const {
      if (thread_index() >= kKeys) return;
      const auto location = static_cast<uint32_t>(op_.keys.locate(place.block, place.entry));
      local_.offsets[odd][thread_index()] = location * (op_.keys.entry_bytes() / 4);
    }

    // Through local memory, a span at a time: eight lanes rotate a row as the keys are rotated.
    ARC_DEVICE void load_queries() {
      constexpr int kSpan = KVCache::kSpan, kSteps = std::min(kSlice, kSpan) / 16;
      const float scale = work_.query_scale();
      auto& rows = local_.queries[Tile::index()];
      constexpr int kOwnSpans = ceil_div(kSlice, kSpan);
      unrolled<kOwnSpans + kIsLatent>([&](int span) ARC_INLINED {
        const int first = span < kOwnSpans ? slice() * kSlice + span * kSpan : first_of_rest();
        const int vector = Tile::lane() % kSpanVectors;
        const int column = (first & -kSpan) + 8 * vector, count = op_.keys.head_size - column;
#pragma unroll 1
        for (int base = 0; base < Tile::kRows; base += Tile::kLanes / kSpanVectors) {
          const int own = base + Tile::lane() / kSpanVectors, row = first_row() + own;
          Words halves{};
          if (is_real(first_row() + base)) {
            const float* query = op_.queries[first_token_ + token_of(row)] +
                                 head_of(row) * op_.keys.head_size + column;
            halves = load_query(op_.keys, query, is_real(row) ? count : 0, scale);
          }
          rows[own][vector] = halves;
        }
        sub_group_barrier();
        unrolled<kSteps>([&](int step) ARC_INLINED {
          if (span == kOwnSpans && step >= 2) return;
          queries_[span * kSteps + step] =
              Tile::load_wide(rows[0] + first % kSpan / 8 + 2 * step, kSpanVectors + 1);
        });
        sub_group_barrier();
      });
    }

    // Keys and values take turns in the same registers. A latent entry has them for a whole step.
    ARC_DEVICE void attend(int begin, int end, Place place) {
      constexpr int kLead = kIsLatent ? 2 : 1;  // the steps for which offsets are ready
      for_rows([&](int i) ARC_INLINED { peaks_[i] = kNoPeak, totals_[i] = 0; });
      unrolled<kSlice / 8>([&](int n) ARC_INLINED { sums_[n] = {}; });
      post(0, place);
      if (kIsLatent && begin + kKeys < end) post(1, locate(begin + kKeys));
      barrier();
      InFlight entries;
      const auto fetch = [&](const KVCache& cache, int odd) ARC_INLINED {
        entries.fetch(cache, heads_.key_head, local_.offsets[odd]);
      };
      fetch(op_.keys, 0);
      if (begin + kLead * kKeys < end) place = locate(begin + kLead * kKeys);
#pragma unroll 1
      for (int first = begin, odd = 0; first < end; first += kKeys, odd ^= 1) {
        const bool has_next = first + kKeys < end;
        Strips& own_keys = local_.step.entries[kIsLatent ? odd : 0];
        entries.store(op_.keys, own_keys);
        if (!kIsLatent) fetch(op_.values, odd);
        if (kIsLatent && has_next) fetch(op_.keys, !odd);
        barrier();
        Scores scores = {};
        score(own_keys, scores);
        if constexpr (kSlices > 1) offer(scores);
        if (!kIsLatent) entries.store(op_.values, local_.step.entries[1]);
        post(kIsLatent ? odd : !odd, place);
        barrier();
        if (!kIsLatent && has_next) fetch(op_.keys, !odd);
        if (first + (kLead + 1) * kKeys < end) place = locate(first + (kLead + 1) * kKeys);
        if constexpr (kSlices > 1) add_slices(scores);
        mask(first, scores);
        weigh(scores);
        add_values(scores, kIsLatent ? own_keys : local_.step.entries[1]);
      }
    }

    template <class Body>
    ARC_DEVICE static void for_rows(const Body& body) {
      unrolled<Tile::kOwnRows>(body);
    }
    // Calls body(a score of row i, its key in the step).
    template <class Body>
    ARC_DEVICE static void for_scores(Scores& scores, int i, const Body& body) {
      unrolled<kStrips * Tile::kOwnColumns>([&](int n) ARC_INLINED {
        const int strip = n / Tile::kOwnColumns, own = n % Tile::kOwnColumns;
        body(scores[strip][i][own], strip * kStripRows + Tile::column(own));
      });
    }
    ARC_DEVICE static float& nth(Scores& scores, int i, int n) {
      return scores[n / Tile::kOwnColumns][i][n % Tile::kOwnColumns];
    }

    ARC_DEVICE void score(const Strips& from, Scores& scores) const {
      const auto add = [&](int step, int column, int strip) ARC_INLINED {
        typename Tile::Narrow keys[2];
        Tile::load(from[strip], column / 16, keys);
        Tile::template multiply<Element::kF16>(queries_[step], keys[0], scores[strip]);
        Tile::template multiply<Element::kF16>(queries_[step + 1], keys[1], scores[strip]);
      };
      for_tiles<Tile, kSlice / 32 * kStrips>([&](int n) ARC_INLINED {
        const int step = n / kStrips * 2;
        add(step, slice() * kSlice + 16 * step, n % kStrips);
      });
      if constexpr (kIsLatent) {
        if (slice() >= 2) return;
        for_tiles<Tile, kStrips>([&](int strip)
                                     ARC_INLINED { add(kSlice / 16, first_of_rest(), strip); });
      }
    }

    ARC_DEVICE void offer(Scores& scores) const {
      for_rows([&](int i) ARC_INLINED {
        if (!is_real(first_row() + Tile::row(i))) return;
        unrolled<kScoreQuads>([&](int q) ARC_INLINED {
          local_.step.scores[Tile::index()][i][q][Tile::lane()] =
              make_quad([&](int at) ARC_INLINED { return nth(scores, i, 4 * q + at); });
        });
      });
    }

    ARC_DEVICE void add_slices(Scores& scores) const {
      const auto* offers = local_.step.scores + (Tile::index() - slice());
      for_rows([&](int i) ARC_INLINED {
        if (!is_real(first_row() + Tile::row(i))) return;
        unrolled<kScoreQuads>([&](int q) ARC_INLINED {
          Quad sum = offers[0][i][q][Tile::lane()];
#pragma unroll(kSlices > 8 ? 3 : kSlices)
          for (int s = 1; s < kSlices; ++s) sum = sum + Quad(offers[s][i][q][Tile::lane()]);
          unrolled<4>([&](int at) ARC_INLINED { nth(scores, i, 4 * q + at) = sum[at]; });
        });
      });
    }

    // Only the steps at either end hold entries that some row does not see.
    ARC_DEVICE void mask(int first, Scores& scores) const {
      if (first >= common_begin_ && first + kKeys <= common_end_) return;
      for_rows([&](int i) ARC_INLINED {
        const int own = least(token_of(first_row() + Tile::row(i)), tokens_ - 1);
        const int begin = begin_of(own), end = end_of(own);
        for_scores(scores, i, [&](float& score, int key) ARC_INLINED {
          if (static_cast<unsigned>(first + key - begin) >= static_cast<unsigned>(end - begin)) {
            score = -kInfinity;
          }
        });
      });
    }

    // Turns the scores into weights, and fades what was summed under a lower peak.
    ARC_DEVICE void weigh(Scores& scores) {
      for_rows([&](int i) ARC_INLINED {
        float peak = peaks_[i];
        for_scores(scores, i, [&](float score, int) ARC_INLINED { peak = larger(peak, score); });
        peak = largest_lane<kRowLanes<Tile>>(peak);
        if (peak != peaks_[i]) {
          const float fade = power_of_two(peaks_[i] - peak);
          peaks_[i] = peak;
          totals_[i] *= fade;
          unrolled<kSlice / 8 * Tile::kOwnColumns>([&](int n) ARC_INLINED {
            sums_[n / Tile::kOwnColumns][i][n % Tile::kOwnColumns] *= fade;
          });
        }
        for_scores(scores, i, [&](float& score, int) ARC_INLINED {
          score = power_of_two(score - peak);
          totals_[i] += score;
        });
      });
    }

    ARC_DEVICE void add_values(const Scores& scores, const Strips& from) {
      for_tiles<Tile, kStrips / 2>([&](int pair) ARC_INLINED {
        const Wide<Tile> weights = as_halves(scores[2 * pair], scores[2 * pair + 1]);
        for_tiles<Tile, kSlice / 16>([&](int n) ARC_INLINED {
          typename Tile::Narrow values[2];
          Tile::load_transposed(from[2 * pair], kStripVectors, slice() * kSlice / 8 + 2 * n,
                                values);
          Tile::template multiply<Element::kF16>(weights, values[0], sums_[2 * n]);
          Tile::template multiply<Element::kF16>(weights, values[1], sums_[2 * n + 1]);
        });
      });
    }

    ARC_DEVICE void write() const {
      for_rows([&](int i) ARC_INLINED {
        const float total = sum_lanes<kRowLanes<Tile>>(totals_[i]);
        const int row = first_row() + Tile::row(i);
        if (!is_real(row)) return;
        const AttentionWork::Result to =
            work_.finish(first_token_ + token_of(row), head_of(row), group_z(), peaks_[i] * kLn2,
                         total, slice() == 0 && Tile::column(0) == 0);
        for_tiles<Tile, kSlice / 8 * Tile::kOwnColumns / 2>([&](int n) ARC_INLINED {
          const int tile = 2 * n / Tile::kOwnColumns, own = 2 * n % Tile::kOwnColumns;
          const int column = slice() * kSlice + 8 * tile + Tile::column(own);
          if (column >= op_.value_size) return;
          *reinterpret_cast<Pair*>(to.out + column) = {sums_[tile][i][own] * to.scale,
                                                       sums_[tile][i][own + 1] * to.scale};
        });
      });
    }

    const AttentionWork& work_;
    const Attention& op_;
    Local& local_;
    const int first_token_;
    const Attended attended_;
    const AttentionWork::Heads heads_;
    const int tokens_;
    const int common_begin_;  // of the entries that every row sees
    const int common_end_;

    Wide<Tile> queries_[kSlice / 16 + (kIsLatent ? 2 : 0)];
    Sums<Tile> sums_[kSlice / 8];
    float peaks_[Tile::kOwnRows];   // in powers of two
    float totals_[Tile::kOwnRows];  // of this lane's keys
  };
};

}  // namespace arclight::gpu::kernels
