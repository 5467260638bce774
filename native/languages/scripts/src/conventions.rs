//! How a module's people write tests, from their tests' text and the libraries that it has.

use std::collections::BTreeMap;

use antigen_runner::units::Conventions;
use antigen_syntax::{Role, TestFile};

use crate::discovery::Ecosystem;
use crate::tools::Tools;

const EXAMPLE_IMPORTS: usize = 4;
const EXAMPLE_LINES: usize = 24;

/// A fact, one way that it can be, what shows that way in a test, and the library that allows it. An empty library is
/// always there.
type Convention = (&'static str, &'static str, &'static str, &'static str);

const NODE: &[Convention] = &[
    ("assertions", "expect", "expect(", "jest"),
    ("assertions", "expect", "expect(", "vitest"),
    ("assertions", "Chai's expect", ").to.", "chai"),
    ("assertions", "tape's t.equal and t.deepEqual", "t.end()", "tape"),
    ("assertions", "node:assert", "assert.", ""),
    ("mocks", "jest.mock and jest.fn", "jest.", "jest"),
    ("mocks", "vi.mock and vi.fn", "vi.", "vitest"),
    ("mocks", "Sinon", "sinon", "sinon"),
    ("mocks", "ts-mockito", "ts-mockito", "ts-mockito"),
    ("mocks", "ts-mockito, from @typestrong", "@typestrong/ts-mockito", "@typestrong/ts-mockito"),
    ("mocks", "plain objects in the place of dependencies", "\0", ""),
    ("properties", "fast-check", "fast-check", "fast-check"),
    ("integration", "@nestjs/testing", "createTestingModule", "@nestjs/testing"),
    ("integration", "supertest", "supertest", "supertest"),
];
const GO: &[Convention] = &[
    ("framework", "testing, with table tests and t.Run", "t.Run(", ""),
    ("framework", "Ginkgo; a package with no RunSpecs needs one", "It(", "github.com/onsi/ginkgo"),
    ("assertions", "testify's assert", "assert.", "github.com/stretchr/testify"),
    ("assertions", "testify's require", "require.", "github.com/stretchr/testify"),
    ("assertions", "Gomega", "Expect(", "github.com/onsi/gomega"),
    ("assertions", "t.Errorf and t.Fatalf", "t.Errorf(", ""),
    ("mocks", "mockgen's mocks where the package has them, else small fakes", "gomock.", "go.uber.org/mock"),
    ("mocks", "mockgen's mocks where the package has them, else small fakes", "gomock.", "github.com/golang/mock"),
    ("mocks", "small fakes of interfaces", "type fake", ""),
    ("mocks", "testify's mock", "mock.Mock", "github.com/stretchr/testify"),
    ("properties", "rapid", "rapid.", "pgregory.net/rapid"),
    ("integration", "net/http/httptest", "httptest.", ""),
];
const PYTHON: &[Convention] = &[
    ("framework", "pytest, with parametrize for tables", "\ndef test", ""),
    ("framework", "unittest.TestCase, run by pytest", "TestCase)", ""),
    ("assertions", "assert and pytest.raises", "assert ", ""),
    ("assertions", "self.assertEqual and its kin", "self.assert", ""),
    ("mocks", "unittest.mock", "Mock(", ""),
    ("mocks", "pytest-mock's mocker", "mocker.", "pytest-mock"),
    ("properties", "Hypothesis, with derandomize=True", "hypothesis", "hypothesis"),
    ("integration", "FastAPI's TestClient", "TestClient", "fastapi"),
    ("integration", "Flask's test_client", "test_client", "flask"),
    ("integration", "Django's test client", "django.test", "pytest-django"),
];

/// Of the ways that the libraries allow, the one that the tests use most, or else the first.
pub fn learn(
    ecosystem: Ecosystem,
    tools: &dyn Tools,
    tests: &[(String, TestFile)],
    known: &[(&'static str, String)],
) -> Conventions {
    let ways = match ecosystem {
        Ecosystem::Node => NODE,
        Ecosystem::Go => GO,
        Ecosystem::Python => PYTHON,
    };
    let mut best: BTreeMap<&str, (usize, &str)> = BTreeMap::new();
    for (fact, way, sign, _) in
        ways.iter().filter(|(.., library)| library.is_empty() || tools.version_of(library).is_some())
    {
        let uses = tests.iter().map(|(_, test)| test.source.matches(sign).count()).sum();
        if best.get(fact).is_none_or(|(most, _)| uses > *most) {
            best.insert(fact, (uses, way));
        }
    }
    let facts: BTreeMap<_, _> =
        best.into_iter().map(|(fact, (_, way))| (fact, way.to_owned())).chain(known.iter().cloned()).collect();
    Conventions::new(facts, example(tests))
}

/// The imports and the first short test of the file that has the most tests.
fn example(tests: &[(String, TestFile)]) -> Option<String> {
    let (_, file) = tests.iter().max_by_key(|(_, file)| file.tests().count())?;
    let test = file.members.iter().find(|it| it.role == Role::Test && it.code.text.lines().count() <= EXAMPLE_LINES)?;
    let imports: Vec<&str> = file.imports.iter().map(String::as_str).take(EXAMPLE_IMPORTS).collect();
    let heads = test.within.iter().map(|group| group.head.text.trim_end());
    Some(imports.into_iter().chain(heads).chain([test.code.text.as_str()]).collect::<Vec<_>>().join("\n"))
}
