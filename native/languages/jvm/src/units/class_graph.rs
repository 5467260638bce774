//! Which of a module's classes a test class can reach, as their class files tell it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use aho_corasick::AhoCorasick;
use antigen_base::{Result, files};

/// Names which show that a test starts a whole application, or finds classes that no class file names.
const FINDS_ANY: [&str; 20] = [
    "org/springframework/boot/test/context/SpringBootTest",
    "org/springframework/boot/SpringApplication",
    "org/springframework/boot/builder/",
    "org/springframework/boot/test/context/runner/",
    "org/springframework/test/context/ContextConfiguration",
    "org/springframework/test/context/junit",
    "org/springframework/context/annotation/AnnotationConfig",
    "org/springframework/context/annotation/ComponentScan",
    "org/springframework/modulith/",
    "XmlApplicationContext",
    "io/quarkus/test/",
    "io/micronaut/test/",
    "io/ktor/server/testing/",
    "org/jboss/arquillian/",
    "org/jboss/weld/",
    "io/cucumber/",
    "org/junit/platform/suite/",
    "org/reflections/",
    "io/github/classgraph/",
    "com/tngtech/archunit/",
];
/// These load a class by a name that may be put together, and start nothing.
const LOADS_ANY: [&str; 2] = ["(Ljava/lang/String;)Ljava/lang/Class;", "Ljava/lang/ClassLoader;)Ljava/lang/Class;"];
const WEB_SLICES: [&str; 2] = ["/WebMvcTest;", "/WebFluxTest;"];
/// Spring Boot's other slices, such as `DataJpaTest`, are in such packages.
const OTHER_SLICES: [&str; 2] = ["/test/autoconfigure/", "/boot/test/"];
const CONTROLLERS: [&str; 2] = ["springframework/stereotype/Controller;", "/annotation/RestController;"];
const BACK_END: [&str; 2] = ["springframework/stereotype/Service;", "springframework/stereotype/Repository;"];
const ANNOTATED: &str = "RuntimeVisibleAnnotations";

/// How much a test class starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Plain,
    /// A part of a Spring application.
    Slice,
    Application,
}

struct ClassFile {
    name: String,
    digest: String,
    /// The classes that it names, and those that extend it.
    leads_to: BTreeSet<usize>,
    marks: BTreeSet<&'static str>,
    is_test: bool,
}

pub struct ClassGraph {
    classes: Vec<ClassFile>,
    indexes: HashMap<String, usize>,
    /// The classes that a resource names, as `META-INF/services` does. Any test may load them.
    in_resources: BTreeSet<usize>,
    /// Changes with any resource.
    pub resources: String,
}

impl ClassFile {
    fn has(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.marks.contains(mark))
    }
}

impl ClassGraph {
    /// Of two classes of one name, the one in an earlier folder counts. The folders of tests come first.
    pub fn read(tests: &[PathBuf], others: &[PathBuf]) -> Result<Self> {
        let (mut found, mut resources, mut indexes) = (Vec::new(), Vec::new(), HashMap::new());
        for (folder, is_test) in tests.iter().map(|it| (it, true)).chain(others.iter().map(|it| (it, false))) {
            for file in if folder.is_dir() { files::list(folder)? } else { Vec::new() } {
                match file.strip_suffix(".class") {
                    Some(name) if indexes.contains_key(name) => {}
                    Some(name) => {
                        indexes.insert(name.to_owned(), found.len());
                        found.push((name.to_owned(), files::read(&folder.join(&file))?, is_test));
                    }
                    None => resources.push((file.clone(), files::read(&folder.join(&file))?)),
                }
            }
        }
        Ok(Self::of(&found, &resources, indexes))
    }

    fn of(found: &[(String, Vec<u8>, bool)], resources: &[(String, Vec<u8>)], indexes: HashMap<String, usize>) -> Self {
        let names = found.iter().flat_map(|(name, ..)| [name.clone(), name.replace('/', ".")]);
        let marks =
            [&FINDS_ANY[..], &LOADS_ANY, &WEB_SLICES, &OTHER_SLICES, &CONTROLLERS, &BACK_END, &[ANNOTATED]].concat();
        let finder = AhoCorasick::new(marks.iter().map(|it| (*it).to_owned()).chain(names)).expect("plain texts");
        let scan = |bytes: &[u8]| {
            let (mut named, mut marked) = (BTreeSet::new(), BTreeSet::new());
            for hit in finder.find_overlapping_iter(bytes) {
                match hit.pattern().as_usize().checked_sub(marks.len()) {
                    None => _ = marked.insert(marks[hit.pattern().as_usize()]),
                    Some(_) if bytes.get(hit.end()).is_some_and(u8::is_ascii_alphanumeric) => {}
                    Some(name) => _ = named.insert(name / 2),
                }
            }
            (named, marked)
        };
        let class = |(name, bytes, is_test): &(String, Vec<u8>, bool)| {
            let (leads_to, marks) = scan(bytes);
            ClassFile { name: name.clone(), digest: files::digest(bytes), leads_to, marks, is_test: *is_test }
        };
        let mut classes: Vec<ClassFile> = found.iter().map(class).collect();
        // A framework may hand over any implementation. A base class of tests runs none of its subclasses.
        for (index, (_, bytes, _)) in found.iter().enumerate().filter(|(_, (.., is_test))| !is_test) {
            let Ok(parsed) =
                cafebabe::parse_class_with_options(bytes, cafebabe::ParseOptions::default().parse_bytecode(false))
            else {
                continue;
            };
            for parent in parsed.super_class.iter().chain(&parsed.interfaces).filter_map(|it| indexes.get(&**it)) {
                classes[*parent].leads_to.insert(index);
            }
        }
        let digests: String =
            resources.iter().map(|(name, bytes)| format!("{name} {}\n", files::digest(bytes))).collect();
        let in_resources = resources.iter().flat_map(|(_, bytes)| scan(bytes).0).collect();
        Self { classes, indexes, in_resources, resources: files::digest(digests) }
    }

    /// With slashes, and with those that are nested.
    pub fn test_classes(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().filter(|it| it.is_test).map(|it| it.name.as_str())
    }

    fn closure(
        &self,
        starts: impl IntoIterator<Item = usize>,
        goes_on: impl Fn(&ClassFile) -> bool,
    ) -> BTreeSet<usize> {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(starts));
        while let Some(index) = waiting.pop() {
            if goes_on(&self.classes[index]) && reached.insert(index) {
                waiting.extend(&self.classes[index].leads_to);
            }
        }
        reached
    }

    /// A test's annotations may stand on a base class, or on an annotation of the project's tests.
    fn has_mark(&self, test: &str, marks: &[&str]) -> bool {
        self.closure(self.indexes.get(test).copied(), |it| it.is_test).iter().any(|it| self.classes[*it].has(marks))
    }

    pub fn weight(&self, test: &str) -> Weight {
        match () {
            () if self.has_mark(test, &FINDS_ANY) => Weight::Application,
            () if self.has_mark(test, &WEB_SLICES) || self.has_mark(test, &OTHER_SLICES) => Weight::Slice,
            () => Weight::Plain,
        }
    }

    /// Where the class files cannot tell, it is every class of the main code.
    fn reach(&self, test: &str) -> BTreeSet<usize> {
        let named = self.closure(self.indexes.get(test).into_iter().chain(&self.in_resources).copied(), |_| true);
        let has = |marks: &[&str]| named.iter().any(|it| self.classes[*it].has(marks));
        let (finds_any, is_slice) = (has(&FINDS_ANY) || has(&LOADS_ANY), self.weight(test) == Weight::Slice);
        let is_web = self.has_mark(test, &WEB_SLICES);
        // A web slice test that names no controller loads all controllers.
        let left_out = if is_web && !has(&CONTROLLERS) {
            BACK_END.to_vec()
        } else if is_web {
            [BACK_END, CONTROLLERS].concat()
        } else {
            CONTROLLERS.to_vec()
        };
        let is_started = |class: &ClassFile| match is_slice {
            _ if finds_any => !class.is_test || class.has(&[ANNOTATED]) && !class.name.contains("Test"),
            true => !class.is_test && class.has(&[ANNOTATED]) && !class.has(&left_out),
            false => false,
        };
        let started = (0..self.classes.len()).filter(|index| is_started(&self.classes[*index]));
        self.closure(started.chain(named.iter().copied()), |_| true)
    }

    /// The names have dots or slashes.
    pub fn reaches<'a>(&self, test: &str, mut classes: impl Iterator<Item = &'a str>) -> bool {
        let reach = self.reach(test);
        classes.any(|name| self.indexes.get(&name.replace('.', "/")).is_none_or(|index| reach.contains(index)))
    }

    /// Changes with any class that the test class can reach. `with_itself` adds the class and those nested in it.
    pub fn digest_of_reach(&self, test: &str, with_itself: bool) -> String {
        let is_itself = |class: &ClassFile| class.name.split('$').next() == test.split('$').next();
        let reach = self.reach(test).into_iter().map(|index| &self.classes[index]);
        let digests: BTreeSet<&str> = reach.filter(|it| with_itself || !is_itself(it)).map(|it| &*it.digest).collect();
        files::digest(Vec::from_iter(digests).concat())
    }

    pub fn digest_of(&self, class: &str) -> Option<&str> {
        Some(&self.classes[*self.indexes.get(&class.replace('.', "/"))?].digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each class is a name and the texts of its constant pool. A name that ends in Test is a test's.
    fn graph(classes: &[(&str, &str)], resource: &str) -> ClassGraph {
        let file =
            |(name, pool): &(&str, &str)| (format!("a/{name}"), pool.as_bytes().to_vec(), name.ends_with("Test"));
        let found: Vec<_> = classes.iter().map(file).collect();
        let indexes = found.iter().enumerate().map(|(index, (name, ..))| (name.clone(), index)).collect();
        ClassGraph::of(&found, &[("r".to_owned(), resource.as_bytes().to_vec())], indexes)
    }

    fn tests_of(graph: &ClassGraph, class: &str) -> Vec<String> {
        let reaching = graph.test_classes().filter(|test| graph.reaches(test, [class].into_iter()));
        reaching.map(|test| test[2..].to_owned()).collect()
    }

    #[test]
    fn a_test_reaches_what_it_names_and_what_a_framework_may_start() {
        let graph = graph(
            &[
                ("Cart", "La/Price;"),
                ("CartPage", "RuntimeVisibleAnnotations Lorg/springframework/stereotype/Controller; a/Cart"),
                ("HelpPage", "RuntimeVisibleAnnotations Lorg/springframework/stereotype/Controller;"),
                ("Price", ""),
                ("Plugin", ""),
                ("CartTest", "a/Cart"),
                ("ByNameTest", "a.Price"),
                ("HelpPageTest", "Lorg/springframework/boot/test/autoconfigure/web/WebMvcTest; La/HelpPage;"),
                ("BaseTest", "Lorg/springframework/boot/test/context/SpringBootTest;"),
                ("WholeTest", "a/BaseTest"),
            ],
            "plugin=a.Plugin\n",
        );

        assert_eq!(tests_of(&graph, "a.Price"), ["CartTest", "ByNameTest", "BaseTest", "WholeTest"]);
        assert_eq!(tests_of(&graph, "a.CartPage"), ["BaseTest", "WholeTest"]);
        assert_eq!(tests_of(&graph, "a.HelpPage"), ["HelpPageTest", "BaseTest", "WholeTest"]);
        assert_eq!(tests_of(&graph, "a.Plugin").len(), 5);
        let weights = ["a/CartTest", "a/HelpPageTest", "a/WholeTest"].map(|test| graph.weight(test));
        assert_eq!(weights, [Weight::Plain, Weight::Slice, Weight::Application]);
    }

    #[test]
    fn the_digest_of_a_test_changes_only_with_what_it_reaches() {
        let digest = |price, other| {
            let graph = graph(&[("Cart", "La/Price;"), ("Price", price), ("Other", other), ("CartTest", "a/Cart")], "");
            graph.digest_of_reach("a/CartTest", false)
        };

        assert_eq!(digest("1", "1"), digest("1", "2"));
        assert_ne!(digest("1", "1"), digest("2", "1"));
    }
}
