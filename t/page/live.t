# The live page in Chromium.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Browser;
use APF::Loop   qw(now);
use URI::Escape qw(uri_escape);

my $MARKUP = q{<img src=x onerror=alert(1)>"a",'b'&amp;};

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=8 max_wait=5m {
            apf_priority_level catch-all shares=1 lendable=100% queue_length=3;
            apf_priority_level keyed shares=1 lendable=50%;
            apf_flowschema keys level=keyed if=$arg_key flow=$arg_key;
            apf_flowschema odd level=catch-all path=/odd;
        }
        apf_zone web:1 seats=5 {}
        apf api;
        map $uri $user { ~^/as/([^/]*) $1; }
        apf_user $user;
        END
    server => <<~'END',
        location /a/b/ { apf_admin api; }
        location /all  { apf_admin; }
        END
);

my $origin  = 'http://' . $nginx->address;
my $browser = APF::Browser->start;

sub shows ($selector, $pattern, $name) {
    return like $browser->settle($selector, $pattern), $pattern, $name;
}

sub part ($name) {
    return qq{[data-part="$name"]};
}

sub requests () {
    return
        map { $_->{request}{url} }
        $browser->events('Network.requestWillBeSent');
}

sub node_count () {
    $browser->call('HeapProfiler.collectGarbage');

    return $browser->call('Memory.getDOMCounters')->{nodes};
}

$browser->visit("$origin/a/b/");
shows('.zone', qr/Zone api .*Nothing runs or waits/, 'an idle zone says so');

my $target    = '/as/' . uri_escape("$MARKUP\n") . q{/} . uri_escape($MARKUP);
my @responses = map { ($nginx->running($target))[1] } 1 .. 6;

push @responses, map { $nginx->queued($target) } 1 .. 3;
is $nginx->request($target)->status, 429, 'a flood fills its queue';

subtest 'under load' => sub {
    shows('.totals',    qr/in use 6 of 8 Waiting 3 /,             'the totals');
    shows('.level',     qr/catch-all 2 borrowed .* 6 of 4 seats/, 'a borrower');
    shows('.level',     qr/keyed 2 lent /,                        'a lender');
    shows(part('wait'), qr/^[1-9][\d.]* s wait/, 'the wait of those stuck');
    ok $browser->value(
        q{/^M.*L.*L/.test(document.querySelector('.line').getAttribute('d'))}),
        'history is drawn';

    my $call = qr{\Q$MARKUP\E%0A GET /as/\Q$MARKUP\E%0A/\Q$MARKUP\E};

    shows(part('flows'),    qr/^$call catch-all catch-all 6 3$/, 'the flow');
    shows(part('refusals'), qr/^$call queue-full catch-all/,     'the refusal');

    push @responses, ($nginx->running('/?key=SECRET'))[1];
    shows(
        part('flows'),
        qr/ [0-9a-f]{16} such as 127.0.0.1: GET \/ keyed/,
        'a flow made from a variable'
    );
    unlike $nginx->request('/a/b/status.json')->body, qr/SECRET/, 'is hidden';
};

subtest 'a flood of refusals' => sub {
    my @waiters = map { $nginx->request('/as/flood') } 1 .. 40;

    push @responses, @waiters;
    shows(part('refusals'), qr/^flood .* \Q$MARKUP/, 'hides no earlier caller');
    shows(part('refusal-count'), qr/^3\d in all/,    'and is counted');

    push @responses, map { $nginx->request('/odd') } 1 .. 5;
    shows(
        part('refusals'),
        qr/queue-full odd \x{2192} catch-all/,
        'each names its schema'
    );
};

subtest 'the form' => sub {
    $browser->submit('.zone', path => '/a&b', user => $MARKUP);
    shows(part('answer'), qr/by client \Q$MARKUP\E Seats 1 .*not keys "if=/,
        'explains');
    $browser->submit('.zone', '$arg_key' => 'k');
    shows(part('answer'), qr/^Flow schema keys /, 'takes variables');
    is $browser->value('document.images.length'), 0, 'no text became markup';
    is_deeply [ map { $_->{entry}{text} } $browser->events('Log.entryAdded') ],
        [], 'the security policy blocked nothing';
    $browser->submit('.zone', path => $MARKUP);
    shows('.error', qr/^invalid path "\Q$MARKUP\E"/, 'and shows mistakes');
};

$browser->emulate(340, 700, 'dark');
is $browser->value('document.documentElement.scrollWidth'), 340,
    'a narrow screen does not scroll sideways';

subtest 'hidden' => sub {
    my $hide = sub ($hidden) {
        $browser->value(<<~"END");
            Object.defineProperty(document, 'hidden', { value: $hidden, configurable: true });
            document.dispatchEvent(new Event('visibilitychange'));
            END
    };

    $hide->('true');
    shows('#link', qr/Paused/, 'it pauses');

    my ($count, $end) = (scalar requests(), now() + 2.5);

    wait_until('two periods', sub { now() > $end });
    is scalar requests(), $count, 'and asks nothing';
    $hide->('false');
    shows('#link', qr/Live/, 'until it is seen again');
};

subtest 'an hour' => sub {
    my $before = node_count();
    my $most   = $browser->value(<<~'END');
        (async () => {
            const { ZoneView } = await import('./zone.js');
            const [zone] = (await (await fetch('status.json')).json()).zones;
            const view = new ZoneView(document.createElement('div'), zone);
            const now = Date.now;
            const sizes = [];

            for (let s = 1; s <= 1200; s++) {
                Date.now = () => view.openedAt + s * 3000;
                view.update({ ...zone, now_ms: zone.now_ms + s * 3000 });
                sizes.push(view.levels.get('keyed').seats.points.length + ' '
                    + view.part('root').querySelectorAll('*').length);
            }

            Date.now = now;
            return new Set(sizes.slice(200)).size;
        })()
        END

    is $most, 1, 'grows neither the history nor the document';
    cmp_ok node_count(), '<=', $before + 10, 'and a dropped zone is freed';
};

subtest 'changes' => sub {
    $backend->serve;
    $_->body for @responses;
    shows('.totals', qr/in use 0 of 8 Waiting 0 /, 'the load ends');
    $nginx->reload;
    shows('#notice', qr/^nginx reloaded/, 'a reload is told');
    $nginx->stop;
    shows('#notice', qr/^nginx does not answer. These figures are from/,
        'so is a stop');
    is $browser->text('#link'), 'Not live', 'beside the title too';
    $nginx->start;
    shows('#notice', qr/^nginx restarted/, 'and a restart');
    unlike $browser->text('.totals'), qr/-\d|NaN|Infinity/,
        'which makes no odd rate';
};

$browser->visit("$origin/all");
shows('h2', qr/^Zone api Zone web:1$/, 'with no name, every zone is shown');
$browser->submit('.zone + .zone', path => '/healthz');
shows(part('answer'), qr/^Flow schema probes/, 'each with its form');

is_deeply [ grep { !m{^\Q$origin\E/(?:a/b/|all)} } requests() ], [],
    'nothing was fetched from elsewhere';
is_deeply [ $browser->events('Runtime.exceptionThrown') ], [],
    'and no script failed';

done_testing;
