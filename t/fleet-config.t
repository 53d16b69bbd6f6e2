# What "nginx -t" says of "apf_fleet".

use v5.36;
use lib 't/lib';
use APF::Test;

my $AT = '127.0.0.1:1';

# Too long for a name, so that no name server is asked.
my $NO_HOST = 'x' x 70 . '.invalid:1';

sub check ($fleet, $password = 'secret', $more = q{}) {
    return check_config(
        http  => "apf_zone api seats=6 { apf_fleet $fleet; } $more",
        files => { pw => $password }
    );
}

sub refused ($message, @arguments) {
    my ($ok, $output) = check(@arguments);

    ok !$ok, "refused: $message";
    like $output,   qr/\Q$message\E.* in \S+nginx.conf:\d+/, 'with its cause';
    unlike $output, qr/secret/,                              'and no password';

    return;
}

ok((check("$_ replicas=6"))[0], "$_ is an address")
    for $AT, '[::1]:1', 'localhost:1', 'unix:{{dir}}/socket';

refused('needs "replicas="',                $AT);
refused('invalid replicas "0"',             "$AT replicas=0");
refused('replicas "7" exceeds the 6 seats', "$AT replicas=7");
refused('is duplicate',            "$AT replicas=2; apf_fleet $AT replicas=2");
refused('unknown parameter "tls"', "$AT replicas=2 tls");
refused('no port',                 'localhost replicas=2');
refused('invalid port',            'localhost:99999 replicas=2');
refused('host not found',          "$NO_HOST replicas=2");
refused('needs "host:port"',       'replicas=2');
refused('not a URL',               "redis://:secret\@$AT replicas=2");
refused('"password_file="',        "$AT replicas=2 password=secret");
refused('No such file',            "$AT replicas=2 password_file=absent");
refused('Is a directory',          "$AT replicas=2 password_file=.");

my $WITH_FILE = "$AT replicas=2 password_file=pw";

refused('is empty',           $WITH_FILE, "\r\n");
refused('more than one line', $WITH_FILE, "user\nsecret\n");
refused('save it as UTF-8',   $WITH_FILE, "\xFF\xFEs\0e\0");
refused('is over 4096 bytes', $WITH_FILE, 'secret' x 1000);

my ($ok, $output) = check("$NO_HOST replicas=2", q{}, "resolver $AT;");

ok $ok, 'with a resolver, a name may be missing at load';
like $output, qr/\[warn\].*host not found/, 'which gets a warning';

SKIP: {
    skip 'no module without hiredis', 4 if !$ENV{TEST_APF_NO_HIREDIS};

    local $ENV{TEST_APF_MODULE} = $ENV{TEST_APF_NO_HIREDIS};

    refused('needs hiredis', "$AT replicas=2");
    ok((check_config(http => 'apf_zone api seats=6 {}'))[0],
        'other zones do without');
}

done_testing;
