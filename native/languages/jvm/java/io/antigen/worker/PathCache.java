package io.antigen.worker;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;

/**
 * RestAssured compiles a Groovy script each time it follows a JSON path, which is most of such a test's time. This
 * defines its class for paths with one name changed: that of the compiler, to {@code CachingGroovy}'s.
 */
final class PathCache {
    private static final String PACKAGE = "io.restassured.internal.path.json.";
    private static final String CACHING = "io/antigen/worker/CachingGroovy";

    private PathCache() {}

    static void install() {
        ClassLoader loader = PathCache.class.getClassLoader();
        try (InputStream file = loader.getResourceAsStream(PACKAGE.replace('.', '/') + "JSONAssertion.class")) {
            if (file == null || loader.getResource(CACHING + ".class") == null) {
                return;
            }
            String bytecode = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
                    .replace(constant("groovy/lang/GroovyShell"), constant(CACHING + "$Shell"))
                    .replace(constant("groovy/lang/GroovyClassLoader"), constant(CACHING + "$Loader"));
            Class<?> neighbour = Class.forName(PACKAGE + "JsonPrettifier", false, loader);
            MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup())
                    .defineClass(bytecode.getBytes(StandardCharsets.ISO_8859_1));
        } catch (IOException | ReflectiveOperationException | LinkageError unknownVersion) {
            // Paths are then compiled as ever.
        }
    }

    /** A name as a class file's constant pool holds it: a tag, two bytes of length, then the text. */
    private static String constant(String name) {
        return "\1\0" + (char) name.length() + name;
    }
}
