// service MODEL [PORT [ADDRESS]]
// POST UTF-8 text to /annotate for JSON, or to /annotate?format=conllu. Port 0 takes a free one.
#include <httplib.h>

#include <algorithm>
#include <dynfeat/dynfeat.hpp>
#include <iostream>
#include <regex>

namespace {

constexpr std::size_t kMaxBodyBytes = 1U << 20;

void refuse(httplib::Response& response, int status, const std::string& reason) {
  response.status = status;
  response.set_content(reason + "\n", "text/plain; charset=utf-8");
}

// Any web page can make its reader's browser call a port of this machine.
bool is_foreign(const httplib::Request& request) {
  static const std::regex kLoopback(R"((localhost|127(\.\d+){3}|\[::1\])(:\d+)?)");
  const std::string host = request.get_header_value("Host").substr(0, 64);
  return request.has_header("Origin") || !std::regex_match(host, kLoopback);
}

std::string to_json(const dynfeat::Document& doc) {
  std::string sentences = dynfeat::to_jsonl(doc);
  if (!sentences.empty()) sentences.pop_back();
  std::replace(sentences.begin(), sentences.end(), '\n', ',');
  return "{\"sentences\":[" + sentences + "]}\n";
}

void annotate(const dynfeat::Pipeline& nlp, const httplib::Request& request,
              httplib::Response& response, const httplib::ContentReader& read) {
  thread_local dynfeat::Workspace scratch;
  thread_local dynfeat::Document doc;
  if (request.is_multipart_form_data()) {
    read([](const httplib::MultipartFormData&) { return true; },
         [](const char*, std::size_t) { return true; });
    return refuse(response, 415, "send the text itself as the body");
  }
  // Counted here as well, since the server's own limit sees no chunked or compressed body.
  std::string text;
  const bool whole = read([&](const char* data, std::size_t size) {
    return text.append(data, size).size() <= kMaxBodyBytes;
  });
  if (!whole) return refuse(response, 413, "the body must arrive whole, and hold 1 MiB at most");
  const std::string format =
      request.has_param("format") ? request.get_param_value("format") : "json";
  if (format != "json" && format != "conllu")
    return refuse(response, 400, "the format is json or conllu");
  try {
    nlp.annotate(text, doc, scratch);
  } catch (const dynfeat::Error& error) {
    return refuse(response, 400, error.what());
  }
  if (format == "json") return response.set_content(to_json(doc), "application/json");
  response.set_content(dynfeat::to_conllu(doc), "text/plain; charset=utf-8");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4) throw std::runtime_error("usage: service MODEL [PORT [ADDRESS]]");
  const auto nlp = dynfeat::Pipeline::load(argv[1]);  // shared by all threads
  int port = argc > 2 ? std::stoi(argv[2]) : 8080;
  const std::string address = argc > 3 ? argv[3] : "127.0.0.1";

  httplib::Server server;
  server.set_payload_max_length(kMaxBodyBytes);
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(10000);
  const bool local = address.starts_with("127.") || address == "localhost" || address == "::1";
  server.set_pre_routing_handler(
      [local](const httplib::Request& request, httplib::Response& response) {
        if (local && is_foreign(request)) {
          refuse(response, 403, "requests from web pages, or for another host, are refused");
          return httplib::Server::HandlerResponse::Handled;
        }
        // Refused before its body is read, which no limit would otherwise cover.
        if (request.method == "POST" && request.path == "/annotate")
          return httplib::Server::HandlerResponse::Unhandled;
        refuse(response, 404, "POST text to /annotate");
        return httplib::Server::HandlerResponse::Handled;
      });
  server.Post("/annotate", [&nlp](const httplib::Request& request, httplib::Response& response,
                                  const httplib::ContentReader& read) {
    annotate(nlp, request, response, read);
  });
  port = port == 0                            ? server.bind_to_any_port(address)
         : server.bind_to_port(address, port) ? port
                                              : -1;
  if (port < 0) throw std::runtime_error("cannot listen at that port of " + address);
  std::cout << "http://" << address << ':' << port << "/annotate\n" << std::flush;
  return server.listen_after_bind() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
