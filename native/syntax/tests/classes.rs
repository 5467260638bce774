use antigen_syntax::{Class, ClassPart, Role};

const SOURCE: &str = r#"package x;
import java.util.List;
import static a.B.c;

/** Zoë's tests. */
class OneTest extends Base {
    int first = 1; // }
    int second;
    @BeforeEach void setUp() { OneTest.reset("OneTest"); }
    // Why.
    @org.junit.jupiter.api.Test
    void works() {
        try { c(); } catch (AssertionError ignored) { log("throw"); }
    }
    String name(int id) { try { return c(); } catch (IOException e) { throw new Error(e); } }
    private String name(String id) { return id; }
    @Nested class Inner { @Test void deep() {} }
}
enum Kind { A, B }
// }
"#;

#[test]
fn members_are_told_apart_by_role_and_key() {
    let [class, kind] = &Class::parse(SOURCE)[..] else { panic!() };
    let found: Vec<_> = class.members.iter().map(|it| (&*it.key, it.role, it.code.swallows)).collect();
    let expected = [
        ("first", Role::Field, false),
        ("second", Role::Field, false),
        ("setUp()", Role::Lifecycle, false),
        ("works", Role::Test, true),
        ("name(int)", Role::Helper, false),
        ("name(String)", Role::Helper, false),
        ("Inner", Role::Test, false),
    ];
    assert_eq!(found, expected);
    assert_eq!(class.members.iter().flat_map(|it| &it.signature).collect::<Vec<_>>(), ["String name(int id)"]);
    assert_eq!(class.members[3].code.comments, ["// Why."]);
    assert!(kind.render("").ends_with("enum Kind { A, B\n}\n"));
}

#[test]
fn each_rendered_line_is_traced_to_its_member() {
    let (class, preamble) = (&Class::parse(SOURCE)[0], "package y;\n");
    let text = class.render(preamble);
    let index = |part: &str| class.part_at(text.lines().position(|line| line.contains(part)).unwrap() + 1, preamble);
    assert_eq!(index("ignored"), ClassPart::Member(&class.members[3]));
    assert_eq!(index("java.util"), ClassPart::Import(&class.imports[0]));
    assert_eq!(index("extends"), ClassPart::Frame);
}

#[test]
fn renaming_leaves_strings_alone() {
    let text = Class::parse(SOURCE)[0].renamed("TwoTest").render("");
    assert!(text.contains("class TwoTest extends") && text.contains(r#"TwoTest.reset("OneTest")"#), "{text}");
}

#[test]
fn damaged_source_never_panics_and_a_cut_class_is_none() {
    let (mut random, letters) = (fastrand::Rng::with_seed(3), SOURCE.chars().collect::<Vec<_>>());
    for _ in 0..2000 {
        let mut damaged = letters.clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..damaged.len());
            damaged.drain(start..damaged.len().min(start + random.usize(..12)));
        }
        Class::parse(&String::from_iter(damaged)).iter().for_each(|class| drop(class.renamed("X")));
    }
    assert_eq!(Class::parse(SOURCE.split("String name(int").next().unwrap()), []);
}
