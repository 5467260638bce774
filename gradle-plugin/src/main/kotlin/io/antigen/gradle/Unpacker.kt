package io.antigen.gradle

import java.io.File
import java.io.IOException
import java.nio.file.Files
import java.nio.file.StandardCopyOption.ATOMIC_MOVE
import java.security.MessageDigest
import java.util.HexFormat

/**
 * Puts an executable on disk once, in a folder named for its content. Builds may race: the file appears whole, by a
 * rename, and whoever wins wrote the same bytes.
 */
internal object Unpacker {
    // Half of a SHA-256, which keeps paths short for Windows.
    private const val DIGEST_BYTES = 16

    @Synchronized
    fun unpack(content: ByteArray, parent: File, name: String): File {
        val digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content), 0, DIGEST_BYTES)
        val target = parent.resolve(digest).resolve(name)
        if (target.holds(content)) return target

        val draft = Files.createTempFile(Files.createDirectories(target.parentFile.toPath()), name, ".part").toFile()
        try {
            draft.writeBytes(content)
            draft.setReadable(true, false)
            draft.setExecutable(true, false)
            // Virus scanners on Windows hold a new file for a while.
            retrying { if (!target.holds(content)) Files.move(draft.toPath(), target.toPath(), ATOMIC_MOVE) }
        } finally {
            draft.delete()
        }
        if (!target.holds(content)) throw IOException("$target is not executable, or changed after it was written")
        return target
    }

    private fun File.holds(content: ByteArray) = isFile && canExecute() && readBytes().contentEquals(content)
}
