package APF::Browser;

# One tab of headless Chromium, driven by its DevTools protocol over a pipe.
# Clients and backends go on while it is asked. It ends with the object.

use v5.36;

use Carp       qw(croak);
use File::Temp ();
use JSON::PP   qw(decode_json encode_json);
use POSIX      qw(_exit dup dup2 WNOHANG);
use Socket     qw(AF_UNIX MSG_DONTWAIT SOCK_STREAM);

use APF::Loop qw(wait_until);

my @FLAGS = qw(--headless --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --no-proxy-server --hide-scrollbars --remote-debugging-pipe);

# Whatever Chromium wants for itself, it gets no further than loopback.
my $NO_NAMES = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

sub start ($class) {
    my $profile = File::Temp->newdir;

    socketpair my $pipe, my $far, AF_UNIX, SOCK_STREAM, 0
        or croak "cannot make a pipe: $!";

    my $pid = fork // croak "cannot fork: $!";

    if (!$pid) {
        open STDOUT, '>',  '/dev/null' or _exit(1);
        open STDERR, '>&', \*STDOUT    or _exit(1);

        my $copy = dup(fileno $far);

        dup2($copy, $_) for 3, 4;
        exec 'chromium', @FLAGS, $NO_NAMES, "--user-data-dir=$profile",
            $> == 0 ? '--no-sandbox' : ()
            or _exit(1);
    }

    my $self = bless {
        pid     => $pid,
        pipe    => $pipe,
        profile => $profile,
        input   => q{},
        events  => [],
    }, $class;

    close $far;
    $self->{tab}     = $self->call('Target.createTarget', url => 'about:blank');
    $self->{session} = $self->call('Target.attachToTarget', $self->{tab}->%*,
        flatten => JSON::PP::true);
    $self->call("$_.enable") for qw(Log Network Runtime);

    return $self;
}

sub call ($self, $method, %parameters) {
    my $id      = ++$self->{last_id};
    my %message = (id => $id, method => $method, params => \%parameters);

    syswrite $self->{pipe},
        encode_json({ %message, %{ $self->{session} // {} } }) . "\0";

    my $reply = wait_until("Chromium's answer to $method",
        sub { $self->_receive; delete $self->{replies}{$id} });

    return $reply->{result} // croak "$method: $reply->{error}{message}";
}

sub _receive ($self) {
    while (defined recv $self->{pipe}, my $bytes, 1 << 20, MSG_DONTWAIT) {
        croak 'chromium has ended, or is not in PATH' if $bytes eq q{};
        $self->{input} .= $bytes;
    }

    while ($self->{input} =~ s/\A([^\0]*)\0//) {
        my $message = decode_json($1);

        $self->{replies}{ $message->{id} } = $message if $message->{id};
        push $self->{events}->@*, $message if $message->{method};
    }

    return;
}

# The parameters of each such event so far.
sub events ($self, $method) {
    $self->_receive;

    return map { $_->{params} }
        grep { $_->{method} eq $method } $self->{events}->@*;
}

# The value of a JavaScript expression, or of the promise that it makes.
sub value ($self, $expression) {
    my $reply = $self->call(
        'Runtime.evaluate',
        expression    => $expression,
        returnByValue => JSON::PP::true,
        awaitPromise  => JSON::PP::true
    );

    croak "$expression: $reply->{result}{description}"
        if $reply->{exceptionDetails};

    return $reply->{result}{value};
}

# What a reader sees in the elements, with each run of blanks as one space.
sub text ($self, $selector) {
    return $self->value(
        "[...document.querySelectorAll(`$selector`)].map(e => e.innerText)"
            . q{.join(' ').replace(/\s+/g, ' ').trim()});
}

# Waits for that text to match, and returns the last that it saw.
sub settle ($self, $selector, $pattern) {
    my $matches = sub { $self->text($selector) =~ $pattern };

    return
        eval { wait_until("$pattern in $selector", $matches) }
        ? $self->text($selector)
        : 'never came: ' . $self->text($selector);
}

sub visit ($self, $url) {
    return $self->call('Page.navigate', url => $url);
}

sub emulate ($self, $width, $height, $scheme) {
    $self->call(
        'Emulation.setDeviceMetricsOverride',
        width             => 0 + $width,
        height            => 0 + $height,
        deviceScaleFactor => 1,
        mobile            => JSON::PP::false
    );

    return $self->call('Emulation.setEmulatedMedia',
        features => [ { name => 'prefers-color-scheme', value => $scheme } ]);
}

# Fills in the fields of the first form within the selector, and submits it.
sub submit ($self, $selector, %fields) {
    my $json = JSON::PP->new->encode(\%fields);

    return $self->value(<<~"END");
        {
            const form = document.querySelector(`$selector form`);
            Object.entries($json).forEach(([k, v]) => form.elements[k].value = v);
            form.querySelector('button').click();
        }
        END
}

# Chromium ends when its pipe does.
sub DESTROY ($self) {
    local ($?, $@, $!) = ($?, $@, $!);

    my $pid = $self->{pid};

    close $self->{pipe};
    kill KILL => $pid
        if !eval {
        wait_until('Chromium to end', sub { waitpid $pid, WNOHANG });
        };

    return;
}

1;
