package io.antigen.worker;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Defines a library's class before it is first used, with the names of some classes that it uses changed. */
final class ClassPatch {
    private static final String WORKER = "io/antigen/worker/";

    private ClassPatch() {}

    /** RestAssured compiles a Groovy script each time it follows a JSON path, which is most of such a test's time. */
    static void cacheGroovyScripts() {
        define(
                "io.restassured.internal.path.json.",
                "JSONAssertion",
                "JsonPrettifier",
                Map.of("groovy/lang/GroovyShell", "CachingGroovy$Shell", "groovy/lang/GroovyClassLoader", "CachingGroovy$Loader"));
    }

    /** MockMvcTester, RestAssuredMockMvc and a WebTestClient for MockMvc all go through this class. */
    static void watchMockMvc() {
        define(
                "org.springframework.test.web.servlet.",
                "MockMvc",
                "MvcResult",
                Map.of("org/springframework/mock/web/MockFilterChain", "MockMvcChain"));
    }

    /** {@code neighbour} is another class of the package. {@code names} has the worker's class for each that it replaces. */
    private static void define(String inPackage, String name, String neighbour, Map<String, String> names) {
        ClassLoader loader = ClassPatch.class.getClassLoader();
        try (InputStream file = loader.getResourceAsStream(inPackage.replace('.', '/') + name + ".class")) {
            if (file == null || names.values().stream().anyMatch(own -> loader.getResource(WORKER + own + ".class") == null)) {
                return;
            }
            String bytecode = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
            for (Map.Entry<String, String> change : names.entrySet()) {
                bytecode = bytecode.replace(constant(change.getKey()), constant(WORKER + change.getValue()));
            }
            MethodHandles.privateLookupIn(Class.forName(inPackage + neighbour, false, loader), MethodHandles.lookup())
                    .defineClass(bytecode.getBytes(StandardCharsets.ISO_8859_1));
        } catch (IOException | ReflectiveOperationException | LinkageError unknownVersion) {
            // The library then works as it does without Antigen.
        }
    }

    /** A name as a class file's constant pool holds it: a tag, two bytes of length, then the text. */
    private static String constant(String name) {
        return "\1\0" + (char) name.length() + name;
    }
}
