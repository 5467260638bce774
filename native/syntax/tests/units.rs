use antigen_syntax::{Language, TestFile, read_unit};

const JAVA: &str = r#"package shop;
class Cart {
    static final int MOST = 10;
    int size;
    int size() { return size; }
    int add(@Min(1) int count, String note) {
        if (count > MOST) throw new IllegalArgumentException("too many");
        return note == null ? 0 : count;
    }
}"#;
const JAVA_TEST: &str =
    "package shop;\n\nimport a.B;\n\nclass CartTest {\n\tint one; // }\n\n\t@Test void adds() { b(\"}\"); }\n}\n";
const KOTLIN_TEST: &str =
    "package shop\n\nclass CartTest : FunSpec({\n    val one = 1\n    test(\"adds\") { b(\"}\") }\n})\n";

#[test]
fn a_method_gets_each_boundary_null_path_and_throw() {
    let unit = read_unit("Cart.java", Language::Java, JAVA);

    let [size, add] = &unit.methods[..] else { panic!("{unit:#?}") };
    assert_eq!((size.is_trivial, add.is_trivial, add.complexity), (true, false, 3));
    let values: Vec<_> = add.cases.iter().filter_map(|case| Some(&*case.argument.as_ref()?.value)).collect();
    assert_eq!(values, ["0", "1", "2", "9", "10", "11", "null"]);
    assert!(add.cases.iter().any(|case| case.description.starts_with("throws IllegalArgumentException when")));
}

#[test]
fn joining_keeps_every_byte_of_a_file_however_it_is_damaged() {
    let mut random = fastrand::Rng::with_seed(7);
    for (language, whole) in [(Language::Java, JAVA_TEST), (Language::Kotlin, KOTLIN_TEST)] {
        let offered = TestFile::parse(language, &whole.replace("adds", "counts"), "CartTest").unwrap();
        for round in 0..300 {
            let mut source = if round % 2 == 0 { whole.to_owned() } else { whole.replace('\n', "\r\n") };
            let index = random.usize(..source.len());
            source.replace_range(index..=index, ["", "é", "}", "{", "\n", "\""][random.usize(..6)]);
            read_unit("Cart", language, &source);
            let Some(file) = TestFile::parse(language, &source, "CartTest").filter(|it| it.is_well_formed) else {
                continue;
            };

            let joined = file.joined(&["import z.Z;"], &offered.tests().collect::<Vec<_>>()).source;

            let mut letters = joined.chars();
            assert!(source.chars().all(|own| letters.any(|it| it == own)), "{source}\n{joined}");
            assert!(joined.contains("counts"), "{joined}");
        }
    }
}
