import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.ObjectName;

/** Builds a heap of known shape and has HotSpot dump it: LeakyJvm FILE SESSIONS LINKS. */
public class LeakyJvm {
    static class Entity {
        byte flags = -3;
        long serial;
    }

    static class Session extends Entity {
        String user;
        int[] history = new int[101];
        Object shared = SHARED;
    }

    static class Cache {
        Map<String, Session> entries = new HashMap<>();
    }

    static class Link {
        Link next;
        double weight;
    }

    /** Both sides lead to one bottom, which neither retains. */
    static class Diamond {
        Side left = new Side();
        Side right = new Side();

        Diamond() {
            left.bottom = right.bottom = new long[1000];
        }
    }

    static class Side {
        long[] bottom;
        char[] own = new char[7];
    }

    static class Ring {
        Ring next;
        List<Object> items = new ArrayList<>(List.of(new short[3], new Object()));
    }

    static class Local {
        String text = new String("na\u00efve \u2603 \ud83d\ude00");
    }

    static final Object SHARED = new byte[5000];
    static Cache cache = new Cache();
    static Link chain;
    static Diamond diamond = new Diamond();
    static Ring ring = new Ring();

    static void fill(int sessions, int links) {
        for (int i = 0; i < sessions; i++) {
            Session session = new Session();
            session.serial = i;
            session.user = "name " + i;
            cache.entries.put("user:" + i, session);
        }
        for (int i = 0; i < links; i++) {
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        ring.next = new Ring();
        ring.next.next = new Ring();
        ring.next.next.next = ring;
    }

    public static void main(String[] args) throws Exception {
        fill(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
        Local local = new Local();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
        System.out.println(ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
            new Object[] {null}, new String[] {String[].class.getName()}));
        System.out.println(local.text.length());
    }
}
