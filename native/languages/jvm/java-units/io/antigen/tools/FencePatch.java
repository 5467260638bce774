package io.antigen.tools;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.GeneratorAdapter;

/** Writes copies of the JDK's classes that call the fence first, for --patch-module. No JDK has a hook for this. */
final class FencePatch {
    private static final String PROVIDER = "open:newByteChannel,newFileChannel,newAsynchronousFileChannel copy:copy"
        + " move:move,createLink write:createDirectory,createSymbolicLink,implDelete "
        + "read:checkAccess,readAttributes,readAttributesIfExists,newDirectoryStream,exists,isDirectory,isRegularFile";
    /** For each class, its deeds and the methods that do them. */
    private static final Map<String, String> HOOKS = Map.ofEntries(
            Map.entry(
                    "java/io/File",
                    "write:delete,deleteOnExit,mkdir,createNewFile,setLastModified,setReadOnly,"
                            + "setWritable,setReadable,setExecutable move:renameTo temporary:createTempFile "
                            + "read:exists,isFile,isDirectory,canRead,canWrite,length,lastModified,normalizedList"),
            Map.entry("java/io/FileInputStream", "read:open"),
            Map.entry("java/io/FileOutputStream", "write:open"),
            Map.entry("java/io/RandomAccessFile", "open:open"),
            Map.entry("java/nio/file/Files", "write:setAttribute,setPosixFilePermissions,setOwner,setLastModifiedTime"),
            Map.entry("sun/nio/fs/UnixFileSystemProvider", PROVIDER),
            Map.entry("sun/nio/fs/WindowsFileSystemProvider", PROVIDER),
            Map.entry("sun/nio/ch/Net", "network:connect,bind"),
            Map.entry("sun/nio/ch/UnixDomainSockets", "network:connect,bind"),
            Map.entry("java/net/InetAddress", "network:getAddressesFromNameService,getHostFromNameService,isReachable"),
            Map.entry("java/lang/ProcessBuilder", "process:start"),
            Map.entry("java/lang/Runtime", "exit:exit,halt"),
            Map.entry("java/lang/Thread", "thread:start"));

    private FencePatch() {}

    static void write(Path folder) throws IOException {
        for (Map.Entry<String, String> hooked : HOOKS.entrySet()) {
            try (InputStream original = Object.class.getResourceAsStream("/" + hooked.getKey() + ".class")) {
                if (original != null) {
                    Path copy = folder.resolve(hooked.getKey() + ".class");
                    Files.createDirectories(copy.getParent());
                    Files.write(copy, patched(new ClassReader(original), deeds(hooked.getValue())));
                }
            }
        }
    }

    private static Map<String, String> deeds(String hooks) {
        Map<String, String> deeds = new HashMap<>();
        for (String hook : hooks.split(" ")) {
            for (String method : hook.split(":")[1].split(",")) {
                deeds.put(method, hook.split(":")[0]);
            }
        }
        return deeds;
    }

    private static byte[] patched(ClassReader original, Map<String, String> deeds) {
        ClassWriter writer = new ClassWriter(original, ClassWriter.COMPUTE_MAXS);
        ClassVisitor patcher = new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                MethodVisitor method = super.visitMethod(access, name, type, generic, thrown);
                String deed = deeds.get(name);
                // The short form of createTempFile calls the one that names the folder.
                boolean isHooked = deed != null && !(deed.equals("temporary") && !type.contains("File;)"));
                return !isHooked
                        ? method
                        : new GeneratorAdapter(Opcodes.ASM9, method, access, name, type) {
                            @Override
                            public void visitCode() {
                                super.visitCode();
                                push(deed);
                                if ((access & Opcodes.ACC_STATIC) == 0) {
                                    loadThis();
                                } else {
                                    visitInsn(Opcodes.ACONST_NULL);
                                }
                                loadArgArray();
                                String check = "(Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)V";
                                visitMethodInsn(Opcodes.INVOKESTATIC, "io/antigen/fence/Fence", "check", check, false);
                            }
                        };
            }
        };
        original.accept(patcher, ClassReader.EXPAND_FRAMES);
        return writer.toByteArray();
    }
}
