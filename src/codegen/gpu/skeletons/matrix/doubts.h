// The pairs of a thread's own row that wait to be evaluated directly. It keeps a mask for each tile
// that has some, which is little work while they are only being found.

// Of tiles. A group learns of a full queue one tile late.
#define LONGEST_WAIT 16

struct Doubts {
  // Sixteen bits from each member, one for each of its columns.
  unsigned words[2];
  unsigned first_column;
};

// From a thread's masks for its team's rows. It transposes the team's four by four masks.
FUNCTION Doubts of_own_row(const unsigned* masks, integer first_column) {
  const unsigned low = masks[0] | masks[1] << 16, high = masks[2] | masks[3] << 16;
  const bool is_high = MEMBER >= 2, is_odd = MEMBER % 2 == 1;
  const unsigned far = from_member(is_high ? low : high, MEMBER ^ 2);
  Doubts doubts = {{is_high ? far : low, is_high ? high : far}, (unsigned)first_column};
  UNROLL(2)
  for (int k = 0; k < 2; ++k) {
    const unsigned own = doubts.words[k], other = from_member(own, MEMBER ^ 1);
    doubts.words[k] = is_odd ? other >> 16 | own & 0xffff0000U : own & 0xffffU | other << 16;
  }
  return doubts;
}

// A bit for each of the tile's columns.
FUNCTION natural in_order(const Doubts& doubts) {
  natural all = 0;
  FOR_EACH_OF_FOUR(member) {
    natural bits = doubts.words[member / 2] >> member % 2 * 16 & 0xffffU;
    bits = (bits | bits << 24) & 0x000000ff000000ffULL;
    bits = (bits | bits << 12) & 0x000f000f000f000fULL;
    all |= ((bits | bits << 6) & 0x0303030303030303ULL) << 2 * member;
  }
  return all;
}

// In ascending order. It is one loop, so that a warp's threads evaluate their pairs together.
template <class Visit>
FUNCTION void for_each_column(const Doubts* queue, int count, const Visit& visit) {
  natural rest = 0;
  integer first = 0;
  UNROLL(1)
  for (int next = 0; rest != 0 || next < count; rest &= rest - 1) {
    if (rest == 0) {
      rest = in_order(queue[next]);
      first = queue[next++].first_column;
    }
    visit(first + __ffsll(rest) - 1);
  }
}
