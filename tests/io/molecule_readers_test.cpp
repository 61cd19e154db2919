#include <cmath>

#include "io/fields.hpp"
#include "io/io_fixture.hpp"
#include "io/molecule_files.hpp"
#include "io/structures/dcd.hpp"
#include "io/structures/inpcrd.hpp"
#include "io/structures/namd_coor.hpp"
#include "io/structures/pdb.hpp"
#include "io/structures/pqr.hpp"
#include "io/structures/prmtop.hpp"
#include "io/structures/psf.hpp"

namespace inlace::io {
namespace {

using samples::Coordinates;
using samples::edited;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;

Coordinates flat(const Positions& positions) {
  Coordinates numbers;
  for (const auto& position : positions)
    numbers.insert(numbers.end(), position.begin(), position.end());
  return numbers;
}

Frame read_any_pdb(const std::filesystem::path& path) { return read_pdb(path, std::nullopt); }

class MoleculeReader : public testing::Test {
 protected:
  std::filesystem::path file(std::string_view bytes) const { return folder_.write("m", bytes); }

  template <class Reader>
  std::string refusal(Reader reader, std::string_view bytes) const {
    return message_of([&] { reader(file(bytes)); });
  }

  /// Exact as floats and with three decimals. The first two touch in PDB and in inpcrd.
  const Coordinates x{-100.125, -200.25, 3.5, 4, 5.75, -6, 1007.375, 8, 9};

 private:
  ScratchFolder folder_;
};

constexpr std::array psf_records{
    "       1 AP1  25   GLU  N    NH3   -0.300000       14.0070           0",
    "       1 AP1  25   GLU  N      54  -0.300000       14.0070           0   0.00000     "
    "-0.301140E-02",
    "         1 PROA     25A      GLU      N        NG2R50  -0.300000       14.0070           0",
    "1 segment_name 25 GLUTAMATE N 7\t-3e-1 14.007 -1"};

TEST_F(MoleculeReader, ReadsEachFormOfPsf) {
  for (const char* record : psf_records) {
    const std::string text = fmt::format(
        "PSF EXT\r\n\r\n1 !NTITLE\r\n* no !NATOM\r\n\r\n  1 !NATOM\r\n{}\r\n\r\n 0 !NBOND: "
        "bonds\r\n",
        record);
    const std::vector<std::string_view> fields = split_words(record);
    const std::string without_segment = edited(text, fmt::format(" {} ", fields[1]), "  ");
    for (const std::string& form : {text, without_segment}) {
      const std::string_view flag_and_rest = fields[7].data() + fields[7].size();
      for (const std::string& file_text : {form, edited(form, flag_and_rest, "     ")}) {
        EXPECT_THAT(read_psf(file(file_text)).atoms,
                    ElementsAre(FieldsAre(-0.3, 14.007, "N", fields[5], fields[3], _, 0)))
            << file_text;
      }
    }
  }
}

TEST_F(MoleculeReader, RefusesAPsfRecordWithANeededFieldMissing) {
  for (const char* record : psf_records) {
    for (std::size_t k = 2; k < 8; ++k) {
      const std::string_view field = split_words(record)[k];
      const std::string rest = std::string(record).erase(field.data() - record, field.size());
      EXPECT_THAT(refusal(read_psf, "PSF\n1 !NATOM\n" + rest),
                  HasSubstr("m, line 3: a field is missing"))
          << rest;
    }
  }
}

TEST_F(MoleculeReader, ReadsTheBondsOfAPsfAndOfAPrmtop) {
  const std::vector<samples::Atom> atoms(3, {0.5, 12});
  const samples::Bonds bonds{{0, 2}, {2, 1}};
  const std::string psf = samples::psf(atoms, bonds);
  const std::string prmtop = samples::prmtop(atoms) + samples::prmtop_details(atoms, bonds);
  const std::vector<Bond> expected{{0, 2}, {2, 1}};
  EXPECT_EQ(read_psf(file(psf)).bonds, expected);
  EXPECT_EQ(read_prmtop(file(prmtop)).bonds, expected);
  EXPECT_THAT(refusal(read_psf, edited(psf, "2 !NBOND", "3 !NBOND")),
              HasSubstr("announces 3 bonds, but 4 atom numbers"));
  EXPECT_THAT(refusal(read_psf, samples::psf(atoms, {{0, 3}})), HasSubstr("atom '4' of 3"));
  EXPECT_THAT(refusal(read_prmtop, edited(prmtop, "       6       1", "       9       1")),
              HasSubstr("has 9, which stands for no atom"));
}

TEST_F(MoleculeReader, RefusesABadPsf) {
  const std::string good = samples::psf({{0.5, 12}, {-0.25, 16}});
  EXPECT_THAT(refusal(read_psf, edited(good, "2 !NATOM", "3 !NATOM")),
              HasSubstr("line 10: the atoms end after 2 of the 3"));
  EXPECT_THAT(refusal(read_psf, edited(good, "2 !NATOM", "1 !NATOM")),
              HasSubstr("line 8: !NATOM announces 1 atoms"));
  EXPECT_THAT(refusal(read_psf, edited(good, "0.500000", "nan")),
              HasSubstr("line 7: the charge is 'nan'"));
  EXPECT_THAT(refusal(read_psf, edited(good, "16.0", "-16.0")),
              HasSubstr("line 8: the mass -16 is negative"));
  EXPECT_THAT(refusal(read_psf, samples::pdb(x)), HasSubstr("not a PSF file"));
}

TEST_F(MoleculeReader, ReadsTheFirstModelOfAPdb) {
  const std::string atoms = samples::pdb(x);
  const std::string other = samples::pdb({1, 2, 3});
  for (const std::string& text :
       {atoms, "MODEL 1\r\n" + edited(atoms, "\n", "\r\nTER\r\n") + "ENDMDL\nMODEL 2\n" + other,
        fmt::format("{}END\n{}", atoms, other), edited(atoms, "ATOM      1", "HETATMA0000"),
        edited(atoms, "ATOM      1", "ATOM 100000"), edited(atoms, "  1.00  0.00", "")}) {
    EXPECT_EQ(flat(read_any_pdb(file(text)).positions), x) << text;
  }
  EXPECT_EQ(read_any_pdb(file(edited(other, "   1.000", "-1000.25"))).positions[0][0], -1000.25);
}

TEST_F(MoleculeReader, TellsFramesFromChainsByTheAtomsAfterEnd) {
  const std::string a =
      "ATOM 1 N GLY A 1 1.0 2.0 3.0 0.5 1.5\nATOM 2 C GLY A 1 2.0 2.0 3.0 0.5 1.5\n";
  const std::string b = edited(edited(a, " A ", " B "), " A ", " B ");
  const std::string start = a.substr(0, a.size() / 2);
  const auto count = [&](const std::string& text) { return read_pqr(file(text)).size(); };
  EXPECT_EQ(count(a + "END\n" + a + "END\n"), 2);
  EXPECT_EQ(count(a + "ENDMDL\n" + a), 2);
  EXPECT_EQ(count(a + "END\n" + start), 2);
  EXPECT_EQ(count("MODEL 1\n" + a + "MODEL 2\n" + edited(a, "1 N", "3 N")), 2);
  EXPECT_EQ(count(a + "TER\n" + a), 4);
  EXPECT_EQ(count(a + "END\n" + b + "END\n"), 4);
  EXPECT_EQ(count("MODEL 1\n" + a + "ENDMDL\n" + b), 4);
  EXPECT_EQ(count(a + "END\n" + b + "END\n" + a + "END\n" + b), 4);
  const std::array rests{"END\n" + edited(a, "1 N", "3 N"), "END\n" + a + b,
                         "END\n" + edited(a, " C ", " O "), "ENDMDL\nMODEL 2\n" + b};
  for (const std::string& rest : rests) {
    EXPECT_THAT(refusal(read_pqr, a + rest), HasSubstr("neither clearly another frame")) << rest;
  }
}

TEST_F(MoleculeReader, LetsTheTopologySayWhereAPdbEnds) {
  const std::string first = samples::pdb({1, 2, 3});
  const auto path = file(first + "END\n" + edited(first, "ATOM      1", "ATOM      2"));
  EXPECT_EQ(read_pdb(path, 1).positions.size(), 1);
  EXPECT_EQ(read_pdb(path, 2).positions.size(), 2);
  EXPECT_EQ(read_pdb(file(first + "END\n" + first), 2).positions.size(), 1);
}

TEST_F(MoleculeReader, RefusesAPdbRecordThatIsShiftedOrShort) {
  const std::string good = samples::pdb(x);
  for (const std::string& text :
       {edited(good, "   5.750", ""), edited(good, "   5.750", "        "),
        edited(good, "  -6.000  1.00  0.00", "  1.00100.00"),
        edited(good, "00  1.00  0.00\nATOM      3", "\nATOM      3"),
        edited(good, "ATOM      2", "ATOM       2"), edited(good, "ATOM      2", "ATOM     2"),
        edited(good, "ATOM      2", " ATOM      2"), edited(good, "ATOM      2", "ATOM\n")}) {
    EXPECT_THAT(refusal(read_any_pdb, text), HasSubstr("m, line 2: ")) << text;
  }
  EXPECT_THAT(refusal(read_any_pdb, edited(good, "5.750", "  nan")),
              HasSubstr("line 2: y (columns 39-46) is 'nan'"));
  EXPECT_THAT(refusal(read_any_pdb, "x,y,z\n"), HasSubstr("not a PDB file"));
}

TEST_F(MoleculeReader, ReadsNamdCoordinatesInEitherByteOrder) {
  for (const bool is_swapped : {false, true}) {
    const std::string bytes = samples::namd_coor(x, is_swapped);
    EXPECT_EQ(flat(read_namd_coor(file(bytes))), x);
    for (const std::size_t size : {std::size_t{0}, std::size_t{3}, bytes.size() - 24}) {
      EXPECT_THAT(refusal(read_namd_coor, bytes.substr(0, size)), HasSubstr("truncated"));
    }
  }
  EXPECT_THAT(refusal(read_namd_coor, samples::pdb(x)), HasSubstr("name it .pdb"));
  EXPECT_THAT(refusal(read_namd_coor, samples::namd_coor({1, 2, 3, 4, NAN, 6})),
              HasSubstr("atom 2: y is nan"));
}

const char* const prmtop_text =
    "%VERSION\n%FLAG ATOM_NAME\n%FORMAT(20a4)\nN   H1  H2\n"
    "%FLAG POINTERS   \n%FORMAT(10I8)    \n       312345678\n"
    "%FLAG CHARGE\n%COMMENT by hand\n%FORMAT(2F8.4)\n-18.2223-36.4446\n 18.2223  \n"
    "%FLAG MASS\r\n%FORMAT(3e8.1)\r\n 1.4E+01 1.0E+00 2.0D+00\r\n";

TEST_F(MoleculeReader, ReadsAPrmtopByItsFlagsAndFormats) {
  const Prmtop bare = read_prmtop(file(prmtop_text));
  EXPECT_THAT(bare.atoms, ElementsAre(FieldsAre(-1, 14, "N", "", "", _, 0),
                                      FieldsAre(-2, 1, "H1", "", "", _, 0),
                                      FieldsAre(1, 2, "H2", "", "", _, 0)));
  EXPECT_TRUE(bare.radii.empty() && bare.screening.empty());
  const Prmtop full = read_prmtop(file(samples::prmtop({{0, 12, 1.7, 0.72}, {0, 1, 1.3, 0.85}})));
  EXPECT_THAT(full.radii, ElementsAre(1.7, 1.3));
  EXPECT_THAT(full.screening, ElementsAre(0.72, 0.85));
}

TEST_F(MoleculeReader, ScalesTheChargesOfChamberByCharmmsConstant) {
  for (const char* mark : {"%FLAG CTITLE\n%FORMAT(a80)\n\n",
                           "%FLAG FORCE_FIELD_TYPE\n%FORMAT(i2,a78)\n 1 CHARMM  31\n"}) {
    EXPECT_DOUBLE_EQ(read_prmtop(file(std::string(prmtop_text) + mark)).atoms[2].charge,
                     18.2223 / std::sqrt(332.0716));
  }
}

TEST_F(MoleculeReader, RefusesABadPrmtop) {
  const auto with = [&](const char* part, const char* replacement) {
    return refusal(read_prmtop, edited(prmtop_text, part, replacement));
  };
  EXPECT_THAT(with("-36.4446", ""), HasSubstr("line 11: a line of CHARGE needs 2 numbers"));
  EXPECT_THAT(with("-18.2223", "        "), HasSubstr("line 11: field 1 is missing"));
  EXPECT_THAT(with("-36.4446", "-36.44"), HasSubstr("line 11: field 2 is cut short"));
  EXPECT_THAT(with("-36.4446", "     NaN"), HasSubstr("line 11: field 2 is 'NaN'"));
  EXPECT_THAT(with(" 2.0D+00", ""),
              HasSubstr("line 15: MASS ends with 2 numbers, but POINTERS announces 3"));
  EXPECT_THAT(with(" 2.0D+00", "-2.0D+00"), HasSubstr("line 15: a number in MASS is negative"));
  EXPECT_THAT(with("2F8.4", "20a4"), HasSubstr("line 10: '(20a4)' is not a format for numbers"));
  EXPECT_THAT(with("%FORMAT(2F8.4)", ""), HasSubstr("line 11: %FLAG CHARGE has no %FORMAT"));
  EXPECT_THAT(with("MASS", "CHARGE"), HasSubstr("line 13: this is the second %FLAG CHARGE"));
  EXPECT_THAT(with("ATOM_NAME", "AMOEBA_FORCEFIELD"),
              HasSubstr("line 2: this is a topology for AMOEBA"));
  EXPECT_THAT(with("MASS", "OTHER"), HasSubstr("has no %FLAG MASS"));
  EXPECT_THAT(with("       312345678", ""), HasSubstr("POINTERS is empty"));
}

TEST_F(MoleculeReader, ReadsAmberCoordinatesWithOrWithoutVelocitiesAndBox) {
  const std::string velocities = samples::inpcrd_block(Coordinates(9, 0.5));
  const std::string box = samples::inpcrd_block({30, 30, 30, 90, 90, 90});
  const std::string start =
      edited(samples::inpcrd(x), "title\n     3", "\r\n    3  0.1000000E+02\r");
  for (const std::string& rest : {std::string("\n"), box, velocities, velocities + box}) {
    const Frame frame = read_inpcrd(file(start + rest));
    EXPECT_EQ(flat(frame.positions), x) << rest;
    EXPECT_EQ(frame.cell.has_value(), rest.ends_with(box)) << rest;
  }
  const std::string pair = samples::inpcrd(Coordinates(6, 1));
  EXPECT_TRUE(read_inpcrd(file(pair + box)).cell);
  EXPECT_FALSE(read_inpcrd(file(pair + samples::inpcrd_block(Coordinates(6, 0.5)))).cell);
}

TEST_F(MoleculeReader, RefusesBadAmberCoordinates) {
  const std::string good = samples::inpcrd(x);
  EXPECT_THAT(refusal(read_inpcrd, edited(good, "   3.5000000", "")),
              HasSubstr("line 3: with 3 atoms, this line needs 6 numbers and has 5"));
  EXPECT_THAT(refusal(read_inpcrd, edited(good, "   3.5000000", "************")),
              HasSubstr("line 3: field 3 is '***"));
  EXPECT_THAT(refusal(read_inpcrd, good.substr(0, good.size() - 3)),
              HasSubstr("line 4: field 3 is cut short"));
  EXPECT_THAT(refusal(read_inpcrd, good.substr(0, good.find("1007"))),
              HasSubstr("ends after 2 of its 3 atoms"));
  EXPECT_THAT(refusal(read_inpcrd, good + samples::inpcrd_block(Coordinates(24, 1))),
              HasSubstr("4 lines follow"));
  EXPECT_THAT(refusal(read_inpcrd, "* title\n*\n  3  EXT\n"), HasSubstr("CHARMM's coordinates"));
  EXPECT_THAT(refusal(read_inpcrd, edited(good, "title\n", "")),
              HasSubstr("line 2: Amber coordinates have the atom count here"));
}

class Trajectory : public MoleculeReader {
 protected:
  static std::vector<Coordinates> frames_of(DcdReader& reader) {
    std::vector<Coordinates> read;
    while (const Frame* frame = reader.next()) read.push_back(flat(frame->positions));
    return read;
  }

  static void read_all(const std::filesystem::path& path) {
    DcdReader reader(path);
    frames_of(reader);
  }

  /// The second atom stands still.
  const std::vector<Coordinates> frames{
      x, {10, 11, 12, 4, 5.75, -6, 13, 14, 15}, {20, 21, 22, 4, 5.75, -6, 23, 24, 25}};
};

TEST_F(Trajectory, ReadsEachFormWhateverCountItsHeaderHas) {
  for (samples::Dcd form :
       std::vector<samples::Dcd>{{},
                                 {.is_xplor = true},
                                 {.has_unit_cell = true, .announced_frames = 1},
                                 {.has_fourth_axis = true, .announced_frames = 3},
                                 {.has_unit_cell = true, .has_long_markers = true},
                                 {.announced_frames = 500, .moving = {1, 3}}}) {
    for (const bool is_swapped : {false, true}) {
      form.is_swapped = is_swapped;
      DcdReader reader(file(form(frames)));
      EXPECT_EQ(reader.atoms(), 3);
      EXPECT_EQ(reader.announced_frames(), form.announced_frames);
      EXPECT_EQ(reader.expected_frames(), 3);
      EXPECT_EQ(frames_of(reader), frames);
      EXPECT_FALSE(reader.is_truncated());
    }
  }
}

TEST_F(Trajectory, KeepsTheWholeFramesWhereverItIsCut) {
  const samples::Dcd form{.has_unit_cell = true, .announced_frames = 3};
  const std::string bytes = form(frames);
  const std::size_t frame_size = form.frame(x, true).size();
  const std::size_t header_size = bytes.size() - 3 * frame_size;
  for (std::size_t size = 0; size < header_size; ++size) {
    EXPECT_THAT(refusal(read_all, bytes.substr(0, size)),
                HasSubstr(size < 8 ? "not a DCD file" : "the header is truncated"));
  }
  for (std::size_t size = 0; size < 3 * frame_size; size += 2) {
    DcdReader reader(file(bytes.substr(0, header_size + size)));
    EXPECT_EQ(reader.expected_frames(), size / frame_size);
    EXPECT_EQ(frames_of(reader), std::vector(frames.begin(), frames.begin() + size / frame_size));
    EXPECT_EQ(reader.is_truncated(), size % frame_size != 0) << size;
  }
}

TEST_F(Trajectory, PassesOverATitleThatIsLongerThanItsMarkersSay) {
  const samples::Dcd form;
  DcdReader reader(
      file(edited(form(frames), form.words({1}) + "*", form.words({2}) + std::string(81, '*'))));
  EXPECT_EQ(reader.expected_frames(), 3);
  EXPECT_EQ(frames_of(reader), frames);
}

TEST_F(Trajectory, RefusesDamage) {
  const samples::Dcd form;
  std::string bytes = form(frames);
  EXPECT_THAT(refusal(read_all, edited(bytes, "CORD", "VELD")),
              HasSubstr("not a DCD file of coordinates"));
  bytes[bytes.size() - 2] = 1;
  EXPECT_THAT(refusal(read_all, bytes),
              HasSubstr("frame 2 (counting from 0): the file is damaged"));
  EXPECT_THAT(refusal(read_all, form({{1, 2, 3}, {1, 2, NAN}})),
              HasSubstr("frame 1 (counting from 0), atom 1: z is nan"));
  EXPECT_THAT(refusal(read_all, samples::Dcd{.moving = {1, 4}}(frames)),
              HasSubstr("lists atom 4 of 3"));
}

}  // namespace
}  // namespace inlace::io
