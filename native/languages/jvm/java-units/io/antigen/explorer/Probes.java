package io.antigen.explorer;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Makes a method report its lines and decisions, and read a clock that can be moved. The stack stays as it was. */
final class Probes implements Opcodes {
    private static final String TRACE = "io/antigen/explorer/Trace";

    /** The number of the next probe. */
    int next;
    /** The first probe of each decision, and the number of its outcomes. */
    final Map<Integer, Integer> decisions = new TreeMap<>();

    void add(MethodNode method) {
        InsnList code = method.instructions;
        boolean isNewLine = true;
        int previous = NOP;
        Set<AbstractInsnNode> handlers = new HashSet<>();
        method.tryCatchBlocks.stream().filter(it -> it.type != null).forEach(it -> handlers.add(it.handler));
        Set<AbstractInsnNode> selfHandled = selfHandled(method);
        boolean isHandler = false;
        for (AbstractInsnNode instruction : code.toArray()) {
            int opcode = instruction.getOpcode();
            isNewLine |= instruction instanceof LineNumberNode;
            isHandler |= handlers.contains(instruction);
            // A frame may name the place of a NEW, so nothing can go before one.
            if (opcode < 0 || opcode == NEW || selfHandled.contains(instruction)) {
                continue;
            }
            if (isNewLine || opcode == GOTO) {
                code.insertBefore(instruction, probe("hit", "(I)V", isNewLine ? next++ : 0));
            }
            if (isHandler && opcode == ASTORE) {
                code.insertBefore(instruction, call("catching", "(Ljava/lang/Object;)V", DUP));
            }
            isNewLine = false;
            isHandler = false;
            if (instruction instanceof MethodInsnNode call) {
                if (comparesTwoObjects(call)) {
                    code.insertBefore(call, call("comparing", "(Ljava/lang/Object;Ljava/lang/Object;)V", DUP2));
                }
                moveClock(call, code);
            } else if (instruction instanceof FieldInsnNode field && field.owner.equals("java/io/File")) {
                code.insert(field, call("separator", "(" + field.desc + ")" + field.desc));
            } else if (instruction instanceof TypeInsnNode cast && opcode == CHECKCAST) {
                Object type = cast.desc.replace('/', '.');
                code.insertBefore(cast, probe("casting", "(Ljava/lang/Object;Ljava/lang/String;)V", type, DUP));
            } else {
                code.insertBefore(instruction, before(opcode, previous, method.name.equals("<clinit>")));
            }
            previous = opcode;
        }
    }

    private static boolean comparesTwoObjects(MethodInsnNode call) {
        String operands = call.getOpcode() == INVOKESTATIC ? "\\((L[^;]+;){2}\\)Z" : "\\(L[^;]+;\\)Z";
        return call.name.matches("equals(IgnoreCase)?") && call.desc.matches(operands);
    }

    /** The handler of a {@code finally} guards its own start. A probe that ran out of fuel there would loop for ever. */
    private static Set<AbstractInsnNode> selfHandled(MethodNode method) {
        Set<AbstractInsnNode> all = new HashSet<>();
        InsnList code = method.instructions;
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            int handler = code.indexOf(block.handler);
            for (int place = handler;
                    handler >= code.indexOf(block.start) && place < code.indexOf(block.end);
                    place++) {
                all.add(code.get(place));
            }
        }
        return all;
    }

    private InsnList before(int opcode, int previous, boolean isInitializer) {
        return switch (opcode) {
            case IFEQ, IFNE -> decision("same", "(III)V", DUP, ICONST_0);
            case IFLT, IFLE, IFGT, IFGE -> decision("order", "(III)V", DUP, ICONST_0);
            case IF_ICMPEQ, IF_ICMPNE -> decision("same", "(III)V", DUP2);
            case IF_ICMPLT, IF_ICMPLE, IF_ICMPGT, IF_ICMPGE -> decision("order", "(III)V", DUP2);
            case IFNULL, IFNONNULL -> decision("same", "(Ljava/lang/Object;Ljava/lang/Object;I)V", DUP, ACONST_NULL);
            case IF_ACMPEQ, IF_ACMPNE -> decision("same", "(Ljava/lang/Object;Ljava/lang/Object;I)V", DUP2);
                // What was loaded from a variable is thrown on, and was made elsewhere.
            case ATHROW -> previous == ALOAD ? new InsnList() : call("throwing", "(Ljava/lang/Object;)V", DUP);
            case PUTSTATIC -> isInitializer ? new InsnList() : call("changeStatic", "()V");
            default -> new InsnList();
        };
    }

    private InsnList decision(String name, String type, int... operands) {
        decisions.put(next, name.equals("order") ? 3 : 2);
        next += 3;
        return probe(name, type, next - 3, operands);
    }

    private static InsnList probe(String name, String type, Object constant, int... operands) {
        InsnList code = call(name, type, operands);
        code.insertBefore(code.getLast(), new LdcInsnNode(constant));
        return code;
    }

    private static InsnList call(String name, String type, int... operands) {
        InsnList code = new InsnList();
        for (int operand : operands) {
            code.add(new InsnNode(operand));
        }
        code.add(new MethodInsnNode(INVOKESTATIC, TRACE, name, type));
        return code;
    }

    private static void moveClock(MethodInsnNode call, InsnList code) {
        String name = call.owner + "." + call.name;
        String result = call.desc.substring(call.desc.indexOf(')') + 1);
        if (name.matches("java/time/\\w+\\.now") && !call.desc.contains("Clock")) {
            code.insertBefore(call, call("clock", call.desc.replace(")" + result, ")Ljava/time/Clock;")));
            call.desc = "(Ljava/time/Clock;)" + result;
        } else if (name.equals("java/lang/System.currentTimeMillis")) {
            code.set(call, new MethodInsnNode(INVOKESTATIC, TRACE, "millis", "()J"));
        } else if (name.equals("java/util/Date.<init>") && call.desc.equals("()V")) {
            code.insertBefore(call, call("millis", "()J"));
            call.desc = "(J)V";
        } else if (name.startsWith("java/time/Clock.system") || name.equals("java/util/Calendar.getInstance")) {
            code.insert(call, call("shifted", "(" + result + ")" + result));
        } else if (name.matches(".*([rR]andom|shuffle|nanoTime|Clock\\.).*")) {
            code.insertBefore(call, call("unsteady", "()V"));
        }
    }
}
