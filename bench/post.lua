-- For wrk: posts each line of a file in turn.  wrk -t1 -c4 -d10s --latency -s bench/post.lua URL -- FILE [TYPE]
local requests, at = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = args[2] or "text/plain" }, line)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
