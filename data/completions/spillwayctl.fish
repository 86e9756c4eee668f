# Commands and options are read from --help, so that they cannot fall behind.

function __spillway_commands
    LC_ALL=C spillwayctl --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
end

function __spillway_command
    set -l names (__spillway_commands | string split -f 1 \t)
    for word in (commandline -opc)[2..]
        contains -- $word $names; and echo $word; and return
    end
    return 1
end

function __spillway_options
    LC_ALL=C spillwayctl (__spillway_command; or echo status) --help | string replace -rf '^  (--[a-z-]+)\S*  +(.*)' '$1\t$2'
end

complete -c spillwayctl -n 'string match -q -- "-*" (commandline -ct)' -f -a '(__spillway_options)'
complete -c spillwayctl -n 'not __spillway_command >/dev/null; and not __fish_prev_arg_in --replay --sysroot' -f -a '(__spillway_commands)'
complete -c spillwayctl -n '__fish_seen_subcommand_from clocks' -f -a 'max default'
